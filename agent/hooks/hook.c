#include "agent/hooks/hook.h"

#include "agent/system/allocator.h"
#include "agent/system/libc.h"
#include "agent/system/linkage.h"
#include "agent/system/sandbox_heritage.h"
#include "agent/system/symbol_tables.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <string.h>

INTERNAL struct hook *const __start_heapslack_hooks[], *const __stop_heapslack_hooks[];
INTERNAL const struct start_step __start_heapslack_steps[], __stop_heapslack_steps[];

bool agent_started;

#define FOR_EACH_HOOK(entry) \
	for (struct hook *const *entry = __start_heapslack_hooks; entry != __stop_heapslack_hooks; \
	     entry++)

static bool is_wanted(const struct hook *hook, const void *runtime_module)
{
	if (hook->condition == HOOK_ALWAYS)
		return true;
	if (!hook->next)
		return hook->condition == HOOK_UNLESS_HOSTS;
	if (hook->condition == HOOK_IF_REPLACED)
		return allocator_defines(hook->next) &&
		       module_at(hook->next) != module_at(gnu_get_libc_version);
	if (hook->condition == HOOK_IF_DEFINED)
		return true;
	if (hook->condition == HOOK_UNLESS_HOSTS)
		return allocator_defines(hook->next);
	return hook->condition == HOOK_IF_ALLOCATORS ? allocator_defines(hook->next)
	                                             : module_at(hook->next) == runtime_module;
}

const struct hook *hook_find(const char *name)
{
	FOR_EACH_HOOK(entry)
	if (strcmp((*entry)->name, name) == 0)
		return *entry;
	return NULL;
}

static const struct hook *find_withdrawn(const char *name)
{
	const struct hook *hook = hook_find(name);
	return hook && hook->withdrawn ? hook : NULL;
}

static bool is_to_be_hidden(const char *name)
{
	const struct hook *hook = find_withdrawn(name);
	return hook && (hook->next || hook->condition != HOOK_FOR_LATE_RUNTIME);
}

static bool find_replacement(const char *name, void **replacement)
{
	const struct hook *hook = find_withdrawn(name);
	if (hook)
		*replacement = hook->next;
	return hook;
}

// Finds each hook's next definition, and withdraws those whose condition is not met.
static void bind_hooks(void)
{
	const void *runtime_module = module_at(linkage_find_next("objc_getClassList"));
	FOR_EACH_HOOK(entry)
	{
		struct hook *hook = *entry;
		hook->next = linkage_find_next(hook->name);
		hook->traits = hook->next ? allocator_traits_of(hook->next) : 0;
		hook->withdrawn = !is_wanted(hook, runtime_module);
	}
	linkage_hide_exports(is_to_be_hidden);
	linkage_rebind_imports(find_replacement);
}

void hooks_redirect_libc(void)
{
	struct tables agent = tables_of_library_at(&agent_started);
	FOR_EACH_HOOK(entry)
	{
		const struct hook *hook = *entry;
		const ElfW(Sym) *own = tables_find(&agent, hook->name);
		if (own && !hook->withdrawn && libc_holds(hook->next))
			libc_redirect(hook->name, hook->next, (void *)(agent.base + own->st_value));
	}
}

static void run_steps(enum start_stage stage)
{
	for (const struct start_step *step = __start_heapslack_steps;
	     step != __stop_heapslack_steps; step++)
		if (step->stage == stage)
			step->run();
}

// The agent is linked to be initialised before any other library.
__attribute__((constructor)) COLD void agent_start(void)
{
	static bool under_way;
	if (under_way)
		return;
	under_way = true;
	int host_errno = errno;
	sandbox_inherit();
	libc_bind_agent();
	run_steps(START_PROCESS);
	allocator_find();
	bind_hooks();
	allocator_identify();
	for (enum start_stage stage = START_HOOKS; stage <= START_LAST; stage++)
		run_steps(stage);
	agent_started = true;
	errno = host_errno;
}

COLD void hook_start_slow(struct hook *hook)
{
	agent_start();
	if (!agent_started)
		hook->next = linkage_find_next(hook->name);
}
