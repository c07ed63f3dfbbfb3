#include "contents/count_name.h"

static enum count_name match_name(const char *name)
{
	static const char *const patterns[] = {
	        [NAME_LENGTH] = "len|count|cnt|used|num|nr|fill|top|items|^_*n(_|$|.*s$)",
	        [NAME_SIZE] = "size|sz",
	        [NAME_CAPACITY] = "cap|alloc|max|room|limit|space|reserved",
	        [NAME_SLOTS] = "^(?!.*(used|len|cap|alloc|max)).*(bucket|slot)",
	};
	static GRegex *compiled[G_N_ELEMENTS(patterns)];
	for (int kind = NAME_SLOTS; kind > NAME_OTHER; kind--) {
		if (!compiled[kind])
			compiled[kind] = g_regex_new(patterns[kind], G_REGEX_CASELESS, 0, NULL);
		if (g_regex_match(compiled[kind], name, 0, NULL))
			return kind;
	}
	return NAME_OTHER;
}

enum count_name count_name_of(struct word_map *known, const char *name)
{
	if (!name)
		return NAME_OTHER;
	return (word_map_get(known, (uintptr_t)name)
	                ?: word_map_intern(known, (uintptr_t)name, 1 + match_name(name))) -
	       1;
}
