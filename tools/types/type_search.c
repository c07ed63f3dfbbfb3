#include "types/type_search.h"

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

static void find_extensions(struct type_reader *reader, struct source_type *type, GPtrArray *found)
{
	bool is_library = source_type_is_library(type);
	GPtrArray *records = type_search_records(reader);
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
