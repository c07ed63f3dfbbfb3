#include "classes/counts.h"

#include <string.h>

// Names lead to 1 + the index of the first class that has them. The table takes the key.
static void add_name(GHashTable *names, char *key, guint index)
{
	if (g_hash_table_contains(names, key))
		g_free(key);
	else
		g_hash_table_insert(names, key, GUINT_TO_POINTER(index + 1));
}

static char *name_in(const char *name, const char *binary)
{
	return g_strconcat(name, "\n", binary, NULL);
}

// heap leaves out a Swift class's module, so there the binary has to agree.
static void add_names(GHashTable *names, const struct laid_out_class *class, guint index)
{
	const char *name = class->type->name;
	g_autofree char *binary = g_path_get_basename(class->listed->path);
	add_name(names, name_in(name, binary), index);
	add_name(names, g_strdup(name), index);
	add_name(names, g_strdup(class->listed->name), index);
	const char *dot = strchr(name, '.');
	if (!dot)
		return;
	g_autofree char *module = g_strndup(name, dot - name);
	add_name(names, name_in(dot + 1, binary), index);
	add_name(names, name_in(dot + 1, module), index);
	add_name(names, name_in(dot + 1, ""), index);
}

static guint find_class(GHashTable *names, const GArray *classes, const struct heap_line *line)
{
	if (!line->class_name)
		return classes->len;
	g_autofree char *key = name_in(line->class_name, line->binary);
	guint found = GPOINTER_TO_UINT(g_hash_table_lookup(names, key));
	if (found)
		return found - 1;
	// The file may have been renamed, or linked into another. But SwiftUI's Node is not one's
	// own.
	found = GPOINTER_TO_UINT(g_hash_table_lookup(names, line->class_name));
	const struct laid_out_class *class =
	        found ? &g_array_index(classes, struct laid_out_class, found - 1) : NULL;
	return class && (!line->is_swift || class->listed->is_swift ||
	                 strchr(class->type->name, '.'))
	               ? found - 1
	               : classes->len;
}

struct count *counts_match(const GArray *classes, const struct heap_text *text)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (guint i = 0; i < classes->len; i++)
		add_names(names, &g_array_index(classes, struct laid_out_class, i), i);
	struct count *counts = g_new0(struct count, classes->len + 1);
	for (guint i = 0; i < text->lines->len; i++) {
		const struct heap_line *line = &g_array_index(text->lines, struct heap_line, i);
		guint index = find_class(names, classes, line);
		counts[index].blocks += line->blocks;
		counts[index].bytes += index < classes->len ? line->bytes_by_average : line->bytes;
	}
	return counts;
}
