#include "contents/allocator_name.h"

#include "process/loaded.h"

#include <string.h>

#define MAX_LIBC_BYTES (8 << 20)
#define VERSION_LEAD "release version "

static const struct {
	const char *name;
	const char *library;
	const char *const symbols[4];
} allocators[] = {
        {"jemalloc", "libjemalloc*.so*", {"mallctl", "je_mallctl", "_rjem_mallctl"}},
        {"tcmalloc", "libtcmalloc*.so*", {"tc_malloc", "TCMallocInternalMalloc"}},
        {"mimalloc", "libmimalloc*.so*", {"mi_malloc", "mi_malloc_aligned"}},
        {"sanitizer", "lib[atl]san.so*", {"__asan_init", "__tsan_init", "__lsan_init"}},
        {"scudo", "libclang_rt.scudo*.so*", {"__scudo_print_stats"}},
        {"musl", "ld-musl-*.so*", {"__malloc_allzerop"}},
};

static bool defines(const struct binary *binary, const char *const *names)
{
	const GArray *functions = binary->symbols->functions;
	for (guint i = 0; i < functions->len; i++) {
		const struct symbol *symbol = &g_array_index(functions, struct symbol, i);
		if (g_strv_contains(names, symbol->name) ||
		    (symbol->alias && g_strv_contains(names, symbol->alias)))
			return true;
	}
	return false;
}

const char *allocator_name_other(struct resolver *resolver, const struct profile *profile,
                                 const struct memory *memory)
{
	for (size_t i = 0; i < G_N_ELEMENTS(allocators); i++)
		if (loaded_find(memory, allocators[i].library))
			return allocators[i].name;
	for (guint k = 0; k < profile->modules->len; k++) {
		const struct module *module = profile->modules->pdata[k];
		if (strstr(module->name, ".so"))
			continue;
		const struct binary *program = resolver_binary(resolver, profile, module);
		for (size_t i = 0; i < G_N_ELEMENTS(allocators); i++)
			if (defines(program, allocators[i].symbols))
				return allocators[i].name;
	}
	return NULL;
}

char *allocator_glibc_version(const struct memory *memory)
{
	const struct mapping *first =
	        loaded_find(memory, "libc.so.6*") ?: loaded_find(memory, "libc-2.*.so*");
	const struct mapping *end =
	        (struct mapping *)(void *)memory->mappings->data + memory->mappings->len;
	for (const struct mapping *mapping = first;
	     first && mapping < end && mapping->path == first->path; mapping++) {
		size_t bytes = MIN(mapping->end - mapping->start, MAX_LIBC_BYTES);
		g_autofree char *copy = g_malloc0(bytes + 1);
		const char *lead = memmem(copy, memory->read(memory, mapping->start, copy, bytes),
		                          VERSION_LEAD "2.", strlen(VERSION_LEAD "2."));
		if (lead) {
			const char *version = lead + strlen(VERSION_LEAD);
			return g_strndup(version, strlen("2.") + strspn(version + strlen("2."),
			                                                "0123456789"));
		}
	}
	return NULL;
}
