#include "types/type_search.h"

#include "base/key_sort.h"

static GPtrArray *read_records(struct type_reader *reader, const GPtrArray *indexed)
{
	GPtrArray *types = g_ptr_array_new();
	for (guint i = 0; indexed && i < indexed->len; i++) {
		struct indexed_record *record = indexed->pdata[i];
		struct source_type *type = source_type_from(reader, &record->die);
		if (type && type->name)
			g_ptr_array_add(types, type);
	}
	return types;
}

GPtrArray *type_search_records(struct type_reader *reader)
{
	if (!reader->records)
		reader->records = read_records(reader, type_reader_index(reader)->records);
	return reader->records;
}

GPtrArray *type_search_namesakes(struct type_reader *reader, const char *name)
{
	return read_records(reader, type_index_namesakes(type_reader_index(reader), name));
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

static void add_beginning(GHashTable *beginnings, const char *name, guint record)
{
	GArray *records = g_hash_table_lookup(beginnings, name ?: "");
	if (!records) {
		records = g_array_new(FALSE, FALSE, sizeof(uint64_t));
		g_hash_table_insert(beginnings, (char *)(name ?: ""), records);
	}
	g_array_append_vals(records, &(uint64_t){record}, 1);
}

// Follows what source_type_holds() does at offset 0.
static void add_beginnings(GHashTable *beginnings, struct source_type *type, guint record)
{
	type = source_type_element(type);
	if (!source_type_is_record(type))
		return;
	add_beginning(beginnings, type->name, record);
	GArray *fields = source_type_fields(type);
	for (guint i = 0; i < fields->len; i++) {
		const struct field *field = &g_array_index(fields, struct field, i);
		if (field->is_virtual ||
		    (field->offset_bits < 8 && field_covers(field, 0, i + 1 == fields->len)))
			add_beginnings(beginnings, field->type, record);
	}
}

// For a base class, its name.
static const char *first_field_name(struct source_type *type)
{
	GArray *fields = source_type_fields(type);
	const struct field *first = fields->len ? &g_array_index(fields, struct field, 0) : NULL;
	return first ? first->name ?: first->type->name : NULL;
}

// uint64_t: the indices of the records that may begin as the type does, rising and with repeats.
// A large program has so many records that testing each against each type takes seconds.
static GArray *find_candidates(struct type_reader *reader, struct source_type *type)
{
	GPtrArray *records = type_search_records(reader);
	if (!reader->beginnings) {
		reader->beginnings = g_hash_table_new_full(type_name_hash, g_str_equal, NULL,
		                                           (GDestroyNotify)g_array_unref);
		for (guint i = 0; i < records->len; i++) {
			add_beginnings(reader->beginnings, records->pdata[i], i);
			if (source_type_fields(records->pdata[i])->len)
				add_beginning(reader->beginnings,
				              first_field_name(records->pdata[i]), i);
		}
	}
	GArray *candidates = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	// A typedef may since have named a type that had no name.
	const char *names[] = {type->name, first_field_name(type), ""};
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const GArray *some =
		        names[i] ? g_hash_table_lookup(reader->beginnings, names[i]) : NULL;
		if (some)
			g_array_append_vals(candidates, some->data, some->len);
	}
	key_sort(candidates, NULL);
	return candidates;
}

static void find_extensions(struct type_reader *reader, struct source_type *type, GPtrArray *found)
{
	bool is_library = source_type_is_library(type);
	g_autoptr(GArray) candidates = find_candidates(reader, type);
	const uint64_t *indices = (const void *)candidates->data;
	for (guint i = 0; i < candidates->len; i++) {
		if (i && indices[i] == indices[i - 1])
			continue;
		struct source_type *record = reader->records->pdata[indices[i]];
		if (record->size < type->size || source_type_equal(record, type))
			continue;
		// A library's templates wrap the program's types, but are not used in their place.
		if ((source_type_holds(record, 0, type) || repeats_fields(record, type)) &&
		    (is_library || !source_type_is_library(record)))
			g_ptr_array_add(found, record);
	}
}

void type_search_add_extensions(struct type_reader *reader, struct source_type *type,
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
