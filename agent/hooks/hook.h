// A hook is an exported function that stands in for the next one of its name.
#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>

// When a hook may stay exported. Any other is withdrawn as the agent starts, so that the program
// finds exactly the symbols that it would find without the agent.
enum hook_condition {
	HOOK_ALWAYS,
	HOOK_IF_ALLOCATORS,    // the allocator defines it
	HOOK_UNLESS_HOSTS,     // nothing else defines it, or the allocator does
	HOOK_IF_RUNTIMES,      // an Objective-C runtime defines it
	HOOK_FOR_LATE_RUNTIME, // the same, or nothing does yet
};

struct hook {
	const char *name;
	void *next;
	enum hook_condition condition;
	bool withdrawn;
};

#define HOOK(name, condition) \
	static struct hook name##_hook = {#name, NULL, condition, false}; \
	static struct hook *const name##_entry __attribute__((used, section("heapslack_hooks"))) = \
	        &name##_hook

// The next definition, with the hook's own type.
#define NEXT(name) ((__typeof__(name) *)hook_next(&name##_hook))
#define NEXT_STARTED(name) ((__typeof__(name) *)name##_hook.next)

INTERNAL bool agent_started;
// Returns at once if it is already under way.
void agent_start(void);

ALWAYS_INLINE void *hook_next(struct hook *hook)
{
	if (unlikely(!hook->next))
		agent_start();
	return hook->next;
}

// Finds each hook's next definition, and withdraws those whose condition is not met.
void hooks_bind(void);
