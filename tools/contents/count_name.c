#include "contents/count_name.h"

#define COUNT_WORDS "count|cnt|number|num|nr|items|nmemb"
#define LENGTH_WORDS "length|len|used|in_?use|filled|fill"
#define SIZE_WORDS "size|sz"
#define CAPACITY_WORDS "capacity|cap|alloc(ated|ation|ed)?|room|space|reserved|storage"
#define BOUND_WORDS "maximum|max|limit"
#define PLAIN_WORDS \
	"elements?|elems?|elts?|item|entr(y|ies)|bytes|buffer|buf|data|mem(ory)?|str(ing)?|array|" \
	"valid|current|cur|total"
// Enough to tell one thing from another, in the singular or the plural.
#define STEM_LETTERS 3

static enum count_name match_name(const char *name)
{
	static const char *const patterns[] = {
	        [NAME_COUNT] = (COUNT_WORDS "|^_*n(_|$|.*s$)"),
	        [NAME_LENGTH] = LENGTH_WORDS,
	        [NAME_SIZE] = SIZE_WORDS,
	        [NAME_BOUND] = BOUND_WORDS,
	        [NAME_CAPACITY] = CAPACITY_WORDS,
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

// What is left without the words that any container's numbers may have: "ref" of "refcount".
static char *subject_of(const char *name)
{
	static GRegex *plain;
	plain = plain
	                ?: g_regex_new(COUNT_WORDS "|" LENGTH_WORDS "|" SIZE_WORDS "|" BOUND_WORDS
	                                           "|" CAPACITY_WORDS "|" PLAIN_WORDS
	                                           "|^_*[mn]_?|[^a-z]",
	                               G_REGEX_CASELESS, 0, NULL);
	return g_regex_replace_literal(plain, name, -1, 0, "", 0, NULL);
}

bool count_name_fits(const char *name, const char *other_number, const char *data)
{
	g_autofree char *subject = subject_of(name);
	if (!subject)
		return false;
	subject[MIN(strlen(subject), STEM_LETTERS)] = '\0';
	return strlen(subject) < 2 || strcasestr(other_number, subject) ||
	       (data && strcasestr(data, subject));
}
