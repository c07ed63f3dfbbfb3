// A hook is an exported function that stands in for the next one of its name.
#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>

// When a hook may stay exported. Any other is withdrawn as the agent starts, so that the program
// finds exactly the symbols that it would find without the agent.
enum hook_condition {
	HOOK_ALWAYS,
	HOOK_IF_DEFINED,       // any library defines it
	HOOK_IF_ALLOCATORS,    // the allocator defines it
	HOOK_IF_REPLACED,      // the allocator defines it, and is not glibc
	HOOK_UNLESS_HOSTS,     // nothing else defines it, or the allocator does
	HOOK_IF_RUNTIMES,      // an Objective-C runtime defines it
	HOOK_FOR_LATE_RUNTIME, // the same, or nothing does yet
};

struct hook {
	const char *name;
	void *next;
	enum hook_condition condition;
	bool withdrawn;
	uint32_t traits; // of the blocks that it returns
};

#define HOOK(name, condition) \
	static struct hook name##_hook = {#name, NULL, condition, false, 0}; \
	static struct hook *const name##_entry __attribute__((used, section("heapslack_hooks"))) = \
	        &name##_hook

// The next definition, with the hook's own type.
#define NEXT(name) ((__typeof__(name) *)hook_next(&name##_hook))
#define NEXT_STARTED(name) ((__typeof__(name) *)name##_hook.next)

// The files of the hooks add their own steps to the agent's start.
enum start_stage {
	START_PROCESS, // no hook is bound yet
	START_HOOKS,
	START_RECORDING,
	START_SETTINGS_KNOWN,
	START_LAST, // the agent makes no more calls of its start
};

struct start_step {
	enum start_stage stage;
	void (*run)(void);
};

#define ON_START(stage, function) \
	static const struct start_step function##_step \
	        __attribute__((used, section("heapslack_steps"))) = {stage, function}

INTERNAL bool agent_started;
// Returns at once if it is already under way.
void agent_start(void);
// Also binds that hook, if the start itself has led to its call.
void hook_start_slow(struct hook *hook);

ALWAYS_INLINE void *hook_next(struct hook *hook)
{
	if (unlikely(!hook->next))
		hook_start_slow(hook);
	return hook->next;
}

const struct hook *hook_find(const char *name);
// Puts each hook in the place of its next definition, where that is libc's.
void hooks_redirect_libc(void);
