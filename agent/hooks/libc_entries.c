// Calls that go to libc's allocator on purpose: by its __libc_ names, through its own handle, or
// from a library that is opened with RTLD_DEEPBIND. Where that allocator is the program's, they
// are counted. Beside another, they are reported.
#include "agent/hooks/hook.h"
#include "agent/system/allocator.h"
#include "agent/system/libc.h"
#include "agent/system/recording.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

// None of them takes more than two words.
typedef void *entry_point(size_t first, size_t second);

struct libc_entry {
	const char *name;
	struct hook *hook; // for the name with __libc_
	void *counted;     // the hook for the plain name
	entry_point *reported;
	entry_point **libcs;
};

#define ENTRY_POINTS(EACH) \
	EACH(malloc) EACH(calloc) EACH(realloc) EACH(memalign) EACH(valloc) EACH(pvalloc) EACH(free)

#define DEFINE_ENTRY(name) \
	HOOK(__libc_##name, HOOK_ALWAYS); \
	static entry_point *libcs_##name; \
	static void *report_##name(size_t first, size_t second) \
	{ \
		capture_set_flags(RAW_LIBC_BYPASSED); \
		return libcs_##name(first, second); \
	} \
	EXPORT void *__libc_##name(size_t first, size_t second) \
	{ \
		return NEXT(__libc_##name)(first, second); \
	}
#define LIST_ENTRY(name) {#name, &__libc_##name##_hook, name, report_##name, &libcs_##name},

ENTRY_POINTS(DEFINE_ENTRY)

// Any other may be a wrapper, which passes the program's own calls on to libc.
static bool is_beside_libc(void)
{
	const char *name = capture.header->allocator;
	return !allocator.is_glibc && strcmp(name, "unknown") != 0 &&
	       strcmp(name, "sanitizer") != 0;
}

static void route(const struct libc_entry *entry)
{
	void *next = entry->hook->next;
	if (module_at(next) == module_at(hook_find(entry->name)->next)) {
		entry->hook->next = entry->counted;
	} else if (libc_holds(next) && is_beside_libc()) {
		*entry->libcs = next;
		entry->hook->next = entry->reported;
		libc_redirect(entry->name, next, entry->reported);
	}
}

static void redirect_libc(void)
{
	const struct libc_entry entries[] = {ENTRY_POINTS(LIST_ENTRY)};
	libc_begin_redirecting();
	hooks_redirect_libc();
	for (size_t index = 0; index < COUNT_OF(entries); index++)
		route(&entries[index]);
	libc_end_redirecting();
}

ON_START(START_SETTINGS_KNOWN, redirect_libc);
