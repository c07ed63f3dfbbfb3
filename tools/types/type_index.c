#include "types/type_index.h"

#include "base/side_by_side.h"

#include <stdatomic.h>
#include <xxhash.h>

// The units, which two threads take in turn. libdw allows that once it has met all of them.
struct queue {
	const GArray *units; // Dwarf_Die
	GPtrArray **found;   // for each, struct indexed_record: those that its thread had not seen
	atomic_uint next;
};

struct unit_search {
	GHashTable *seen;
	GPtrArray *found;
	bool is_c;
};

guint type_name_hash(const void *name)
{
	return (guint)XXH3_64bits(name, strlen(name));
}

// "Box" for "ns::Outer<a::b>::Box<int>".
static char *bare_name(const char *name)
{
	const char *start = name;
	int nesting = 0;
	for (const char *next = name; *next; next++) {
		nesting += (*next == '<') - (*next == '>');
		if (!nesting && *next == ':')
			start = next + 1;
	}
	return g_strndup(start, strcspn(start, "<["));
}

static guint hash_record(const void *data)
{
	const struct indexed_record *record = data;
	return type_name_hash(record->name) + record->size;
}

static gboolean same_record(const void *left, const void *right)
{
	const struct indexed_record *a = left;
	const struct indexed_record *b = right;
	return a->size == b->size && a->line == b->line && g_str_equal(a->name, b->name);
}

static void note_record(struct unit_search *search, Dwarf_Die *die)
{
	Dwarf_Die entry = *die;
	if (dwarf_tag(die) == DW_TAG_typedef &&
	    (!die_follow(die, DW_AT_type, &entry) || dwarf_hasattr(&entry, DW_AT_name)))
		return;
	if (!die_is_record(&entry) || dwarf_hasattr(&entry, DW_AT_declaration))
		return;
	struct indexed_record draft = {*die, dwarf_diename(die),
	                               die_number(&entry, DW_AT_byte_size, 0),
	                               die_number(&entry, DW_AT_decl_line, 0)};
	if (!draft.name || !draft.size || g_hash_table_contains(search->seen, &draft))
		return;
	struct indexed_record *record = g_memdup2(&draft, sizeof(draft));
	g_hash_table_add(search->seen, record);
	g_ptr_array_add(search->found, record);
}

// Goes on into what may declare types.
static bool visit(Dwarf_Die *die, void *context)
{
	struct unit_search *search = context;
	int tag = dwarf_tag(die);
	if (tag == DW_TAG_typedef || die_tag_is_record(tag))
		note_record(search, die);
	if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
		return !dwarf_hasattr(die, DW_AT_declaration);
	return tag == DW_TAG_namespace || (die_tag_is_record(tag) && !search->is_c);
}

static void *search_units(void *data)
{
	struct queue *queue = data;
	g_autoptr(GHashTable) seen = g_hash_table_new(hash_record, same_record);
	for (guint i; (i = queue->next++) < queue->units->len;) {
		Dwarf_Die *unit = &g_array_index(queue->units, Dwarf_Die, i);
		struct unit_search search = {seen, queue->found[i] = g_ptr_array_new(),
		                             die_is_in_c(unit)};
		die_walk(unit, visit, &search);
	}
	return NULL;
}

// Takes over the record.
static void add_record(struct type_index *index, GHashTable *seen, struct indexed_record *record)
{
	if (g_hash_table_contains(seen, record)) {
		g_free(record);
		return;
	}
	g_hash_table_add(seen, record);
	g_ptr_array_add(index->records, record);
	g_autofree char *name = bare_name(record->name);
	GPtrArray *namesakes = g_hash_table_lookup(index->names, name);
	if (!namesakes) {
		namesakes = g_ptr_array_new();
		g_hash_table_insert(index->names, g_steal_pointer(&name), namesakes);
	}
	g_ptr_array_add(namesakes, record);
}

struct type_index *type_index_new(struct binary *binary)
{
	// Every program allocates in libc, and reading its thousands of units would triple a short
	// run.
	g_autoptr(GArray) units =
	        g_array_copy(binary->is_system_library ? scopes_searched_units(binary->scopes)
	                                               : scopes_all_units(binary->scopes));
	Dwarf_Die shared;
	for (Dwarf_CU *next = NULL;
	     !dwarf_get_units(binary->shared_dwarf, next, &next, NULL, NULL, &shared, NULL);)
		g_array_append_val(units, shared);
	g_autofree GPtrArray **found = g_new0(GPtrArray *, units->len);
	struct queue queue = {units, found, 0};
	if (binary->is_system_library)
		search_units(&queue);
	else
		side_by_side(search_units, &queue, &queue);

	struct type_index *index = g_new(struct type_index, 1);
	index->records = g_ptr_array_new_with_free_func(g_free);
	index->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                                     (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) seen = g_hash_table_new(hash_record, same_record);
	for (guint i = 0; i < units->len; i++) {
		g_autoptr(GPtrArray) records = found[i];
		for (guint k = 0; records && k < records->len; k++)
			add_record(index, seen, records->pdata[k]);
	}
	return index;
}

void type_index_free(struct type_index *index)
{
	g_hash_table_unref(index->names);
	g_ptr_array_unref(index->records);
	g_free(index);
}

GPtrArray *type_index_namesakes(const struct type_index *index, const char *name)
{
	g_autofree char *bare = bare_name(name);
	return g_hash_table_lookup(index->names, bare);
}
