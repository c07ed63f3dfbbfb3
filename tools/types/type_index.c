#include "types/type_index.h"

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
	return g_str_hash(record->name) + record->size;
}

static gboolean same_record(const void *left, const void *right)
{
	const struct indexed_record *a = left;
	const struct indexed_record *b = right;
	return a->size == b->size && a->line == b->line && g_str_equal(a->name, b->name);
}

static void add_record(struct type_index *index, GHashTable *seen, Dwarf_Die *die)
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
	if (!draft.name || !draft.size || g_hash_table_contains(seen, &draft))
		return;
	struct indexed_record *record = g_memdup2(&draft, sizeof(draft));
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

static void add_records(struct type_index *index, GHashTable *seen, Dwarf_Die *parent, int depth)
{
	DIE_FOR_EACH_CHILD(die, parent) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_typedef || die_is_record(&die))
			add_record(index, seen, &die);
		bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
		bool may_declare_types =
		        is_code ? !dwarf_hasattr(&die, DW_AT_declaration)
		                : tag == DW_TAG_namespace ||
		                          (die_is_record(&die) && !die_is_in_c(&die));
		if (may_declare_types && depth < DIE_MAX_DEPTH)
			add_records(index, seen, &die, depth + 1);
	}
}

struct type_index *type_index_new(struct binary *binary)
{
	struct type_index *index = g_new(struct type_index, 1);
	index->records = g_ptr_array_new_with_free_func(g_free);
	index->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                                     (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) seen = g_hash_table_new(hash_record, same_record);
	// Every program allocates in libc, and reading its thousands of units would triple a short
	// run.
	GArray *units = binary->is_system_library ? scopes_searched_units(binary->scopes)
	                                          : scopes_all_units(binary->scopes);
	for (guint i = 0; i < units->len; i++)
		add_records(index, seen, &g_array_index(units, Dwarf_Die, i), 0);
	Dwarf_Die shared;
	for (Dwarf_CU *next = NULL;
	     !dwarf_get_units(binary->shared_dwarf, next, &next, NULL, NULL, &shared, NULL);)
		add_records(index, seen, &shared, 0);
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
