#include "agent/hooks/hook.h"

#include "agent/system/allocator.h"
#include "agent/system/linkage.h"

#include <string.h>

INTERNAL struct hook *const __start_heapslack_hooks[], *const __stop_heapslack_hooks[];

#define FOR_EACH_HOOK(entry) \
	for (struct hook *const *entry = __start_heapslack_hooks; entry != __stop_heapslack_hooks; \
	     entry++)

static bool is_wanted(const struct hook *hook, const void *runtime_module)
{
	if (hook->condition == HOOK_ALWAYS)
		return true;
	if (!hook->next)
		return hook->condition == HOOK_UNLESS_HOSTS;
	if (hook->condition == HOOK_UNLESS_HOSTS)
		return allocator_defines(hook->next);
	return hook->condition == HOOK_IF_ALLOCATORS ? allocator_defines(hook->next)
	                                             : module_at(hook->next) == runtime_module;
}

static const struct hook *find_withdrawn(const char *name)
{
	FOR_EACH_HOOK(entry)
	if ((*entry)->withdrawn && strcmp((*entry)->name, name) == 0)
		return *entry;
	return NULL;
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

void hooks_bind(void)
{
	const void *runtime_module = module_at(linkage_find_next("objc_getClassList"));
	FOR_EACH_HOOK(entry)
	{
		struct hook *hook = *entry;
		hook->next = linkage_find_next(hook->name);
		hook->withdrawn = !is_wanted(hook, runtime_module);
	}
	linkage_hide_exports(is_to_be_hidden);
	linkage_rebind_imports(find_replacement);
}
