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
	const struct source_type *type = data;
	return g_str_hash(type->name) + type->size;
}

static gboolean same_record(const void *a, const void *b)
{
	return source_type_equal((void *)a, (void *)b);
}

static void add_record(struct type_reader *reader, GHashTable *seen, Dwarf_Die *die)
{
	Dwarf_Die record = *die;
	if (dwarf_tag(die) == DW_TAG_typedef &&
	    (!die_follow(die, DW_AT_type, &record) || dwarf_hasattr(&record, DW_AT_name)))
		return;
	if (!die_is_record(&record) || dwarf_hasattr(&record, DW_AT_declaration))
		return;
	// Most are repeats from other units, which need not be kept.
	struct source_type probe = {.die = record,
	                            .name = dwarf_diename(die),
	                            .tag = dwarf_tag(&record),
	                            .line = die_number(&record, DW_AT_decl_line, 0),
	                            .size = die_number(&record, DW_AT_byte_size, 0)};
	if (!probe.name || !probe.size || g_hash_table_contains(seen, &probe))
		return;
	struct source_type *type = source_type_from(reader, die);
	if (!type || !type->name)
		return;
	g_hash_table_add(seen, type);
	g_ptr_array_add(reader->records, type);
	g_autofree char *name = bare_name(type->name);
	GPtrArray *namesakes = g_hash_table_lookup(reader->record_names, name);
	if (!namesakes) {
		namesakes = g_ptr_array_new();
		g_hash_table_insert(reader->record_names, g_steal_pointer(&name), namesakes);
	}
	g_ptr_array_add(namesakes, type);
}

static void add_records(struct type_reader *reader, GHashTable *seen, Dwarf_Die *parent, int depth)
{
	DIE_FOR_EACH_CHILD(die, parent) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_typedef || die_is_record(&die))
			add_record(reader, seen, &die);
		bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
		bool may_declare_types =
		        is_code ? !dwarf_hasattr(&die, DW_AT_declaration)
		                : tag == DW_TAG_namespace ||
		                          (die_is_record(&die) && !die_is_in_c(&die));
		if (may_declare_types && depth < DIE_MAX_DEPTH)
			add_records(reader, seen, &die, depth + 1);
	}
}

GPtrArray *type_index_records(struct type_reader *reader)
{
	if (reader->records)
		return reader->records;
	reader->records = g_ptr_array_new();
	reader->record_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                                             (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) seen = g_hash_table_new(hash_record, same_record);
	// Every program allocates in libc, and reading its thousands of units would triple a short
	// run.
	struct binary *binary = reader->binary;
	GArray *searched = scopes_searched_units(binary->scopes);
	for (guint i = 0; binary->is_system_library && i < searched->len; i++)
		add_records(reader, seen, &g_array_index(searched, Dwarf_Die, i), 0);
	Dwarf *sources[] = {binary->is_system_library ? NULL : binary->dwarf, binary->shared_dwarf};
	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		Dwarf_Die unit;
		Dwarf_Die split;
		uint8_t kind = 0;
		for (Dwarf_CU *next = NULL;
		     !dwarf_get_units(sources[i], next, &next, NULL, &kind, &unit, &split);)
			add_records(reader, seen,
			            kind == DW_UT_skeleton && split.addr ? &split : &unit, 0);
	}
	return reader->records;
}

GPtrArray *type_index_namesakes(struct type_reader *reader, const char *name)
{
	type_index_records(reader);
	g_autofree char *bare = bare_name(name);
	return g_hash_table_lookup(reader->record_names, bare);
}

struct source_type *source_type_complete(struct source_type *type)
{
	if (!type || !type->name || !type->is_declaration)
		return type;
	if (type->definition)
		return type->definition;
	type->definition = type;
	GHashTable *parents = type->reader->binary->parents;
	g_autofree char *scope = die_qualify(parents, &type->die, "");
	GPtrArray *namesakes = type_index_namesakes(type->reader, type->name);
	for (guint i = 0; namesakes && i < namesakes->len; i++) {
		struct source_type *other = namesakes->pdata[i];
		if (strcmp(other->name, type->name) != 0)
			continue;
		g_autofree char *other_scope = die_qualify(parents, &other->name_die, "");
		if (strcmp(scope, other_scope) != 0)
			continue;
		if (type->definition != type)
			return type->definition = type;
		type->definition = other;
	}
	return type->definition;
}

// C code often repeats a header's fields through a macro instead of embedding it.
static bool repeats_fields(struct source_type *record, struct source_type *header)
{
	GArray *all = source_type_fields(record);
	GArray *first = source_type_fields(header);
	if (!first->len || all->len <= first->len)
		return false;
	for (guint i = 0; i < first->len; i++) {
		struct field *a = &g_array_index(all, struct field, i);
		struct field *b = &g_array_index(first, struct field, i);
		if (a->offset_bits != b->offset_bits || !source_type_equal(a->type, b->type) ||
		    g_strcmp0(a->name, b->name))
			return false;
	}
	return true;
}

static void find_extensions(struct type_reader *reader, struct source_type *type, GPtrArray *found)
{
	bool is_library = source_type_is_library(type);
	GPtrArray *records = type_index_records(reader);
	for (guint i = 0; i < records->len; i++) {
		struct source_type *record = records->pdata[i];
		if (record->size < type->size || source_type_equal(record, type))
			continue;
		// A library's templates wrap the program's types, but are not used in their place.
		if ((source_type_holds(record, 0, type) || repeats_fields(record, type)) &&
		    (is_library || !source_type_is_library(record)))
			g_ptr_array_add(found, record);
	}
}

void type_index_add_extensions(struct type_reader *reader, struct source_type *type,
                               GPtrArray *extensions)
{
	if (!source_type_is_record(type))
		return;
	GPtrArray *found = g_hash_table_lookup(reader->extensions, type);
	if (!found) {
		found = g_ptr_array_new();
		find_extensions(reader, type, found);
		g_hash_table_insert(reader->extensions, type, found);
	}
	g_ptr_array_extend(extensions, found, NULL, NULL);
}
