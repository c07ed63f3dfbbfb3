#include "analysis/short_name.h"

#include <string.h>

#define MAX_DEPTH 32
#define ANONYMOUS "(anonymous namespace)"

static const char *const library_scopes[] = {
        "std::", "__gnu_cxx::", "alloc::", "core::", "hashbrown::", NULL};

// Arguments that programs leave out, once they are short themselves.
static const char *const default_arguments[] = {
        "allocator<", "char_traits<", "default_delete<", "equal_to<", "hash<", "less<", NULL};
static const char *const default_rust_arguments[] = {
        "alloc::alloc::Global", "std::hash::random::RandomState",
        "std::collections::hash::map::RandomState", NULL};

static const char *const spellings[][2] = {
        {"basic_string<char>", "string"},
        {"basic_string<wchar_t>", "wstring"},
        {"basic_string_view<char>", "string_view"},
        {"long long unsigned int", "unsigned long long"},
        {"long unsigned int", "unsigned long"},
        {"short unsigned int", "unsigned short"},
        {"long int", "long"},
        {"short int", "short"},
};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !g_str_has_prefix(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static size_t word_length(const char *text)
{
	if (g_str_has_prefix(text, ANONYMOUS))
		return strlen(ANONYMOUS);
	size_t length = 0;
	while (g_ascii_isalnum(text[length]) || text[length] == '_' || text[length] & 0x80)
		length++;
	return length;
}

// Of a path such as a::b::C. Sets *last to where its last word begins.
static size_t path_length(const char *text, const char **last)
{
	*last = text;
	size_t length = word_length(text);
	while (length && g_str_has_prefix(text + length, "::") && word_length(text + length + 2)) {
		*last = text + length + 2;
		length += 2 + word_length(*last);
	}
	return length;
}

static void add_paths(GHashTable *names, const char *full)
{
	for (const char *next = full; *next;) {
		const char *last = NULL;
		size_t length = path_length(next, &last);
		if (length && !starts_with_any(next, library_scopes)) {
			char *word = g_strndup(last, next + length - last);
			char *path = g_strndup(next, length);
			void *known = NULL;
			if (g_hash_table_lookup_extended(names, word, NULL, &known) &&
			    g_strcmp0(known, path))
				g_clear_pointer(&path, g_free);
			g_hash_table_insert(names, word, path);
		}
		next += MAX(length, 1);
	}
}

GHashTable *short_names_new(const struct profile *profile)
{
	// last word -> its only path, or NULL for several
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < profile->typings->len; i++) {
		const struct type *type = ((const struct typing *)profile->typings->pdata[i])->type;
		if (type && type->name && g_hash_table_add(seen, (void *)type->name))
			add_paths(names, type->name);
	}
	return names;
}

char **short_name_split(const char *open, const char **end)
{
	GPtrArray *parts = g_ptr_array_new();
	const char *start = open + 1;
	const char *next = start;
	for (int depth = 0;; next++) {
		bool closes = *next && strchr(")]}>", *next) && (*next != '>' || next[-1] != '-');
		if (!*next || (!depth && (closes || *next == ','))) {
			g_ptr_array_add(parts, g_strstrip(g_strndup(start, next - start)));
			start = next + 1;
			if (*next != ',')
				break;
		}
		depth += !!strchr("([{<", *next) - closes;
	}
	*end = next + !!*next;
	g_ptr_array_add(parts, NULL);
	return (char **)g_ptr_array_free(parts, FALSE);
}

static void append_short(GString *text, GHashTable *names, const char *full, int depth);

static const char *append_arguments(GString *text, GHashTable *names, const char *open, int depth)
{
	const char *end = NULL;
	g_auto(GStrv) arguments = short_name_split(open, &end);
	g_string_append_c(text, '<');
	size_t needed = text->len;
	for (char **argument = arguments; *argument; argument++) {
		bool is_first = argument == arguments;
		size_t start = g_string_append(text, is_first ? "" : ", ")->len;
		append_short(text, names, depth < MAX_DEPTH ? *argument : "..", depth + 1);
		bool is_default = g_strv_contains(default_rust_arguments, *argument) ||
		                  (g_str_has_prefix(*argument, "std::") &&
		                   starts_with_any(text->str + start, default_arguments));
		if (is_first || !is_default)
			needed = text->len;
	}
	g_string_append_c(g_string_truncate(text, needed), '>');
	return end;
}

static bool is_ambiguous(GHashTable *names, const char *word, size_t length)
{
	g_autofree char *key = g_strndup(word, length);
	void *path = NULL;
	return g_hash_table_lookup_extended(names, key, NULL, &path) && !path;
}

static void append_short(GString *text, GHashTable *names, const char *full, int depth)
{
	for (const char *next = full; *next;) {
		const char *last = NULL;
		const char *end = next + path_length(next, &last);
		if (end == next) {
			g_string_append_c(text, *next++);
			continue;
		}
		bool keeps_scope = !starts_with_any(next, library_scopes) &&
		                   (!depth || is_ambiguous(names, last, end - last));
		const char *start = keeps_scope ? next : last;
		g_string_append_len(text, start, end - start);
		next = *end == '<' ? append_arguments(text, names, end, depth) : end;
	}
}

char *short_name(GHashTable *names, const char *full, bool is_outermost)
{
	GString *text = g_string_new(NULL);
	append_short(text, names, full, !is_outermost);
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
		g_string_replace(text, spellings[i][0], spellings[i][1], 0);
	return g_string_free(text, FALSE);
}
