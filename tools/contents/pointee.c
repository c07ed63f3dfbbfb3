#include "contents/pointee.h"

#include "types/pointer_place.h"
#include "types/type_search.h"

#define MAX_DEPTH 32
#define MAX_ALLOCATOR_DEPTH 8

static bool extends(struct source_type *larger, struct source_type *type)
{
	return larger && larger->size > type->size && source_type_is_record(larger) &&
	       source_type_is_library(larger) && source_type_derives(larger, type);
}

// A container links its nodes by their base class, and only its allocator names the whole node.
static struct source_type *find_allocated(struct source_type *record, struct source_type *base,
                                          int depth)
{
	if (depth == MAX_ALLOCATOR_DEPTH || !source_type_is_record(record) ||
	    !source_type_is_library(record))
		return NULL;
	struct source_type *found = record->name && strstr(record->name, "allocator<")
	                                    ? source_type_complete(source_type_argument(record))
	                                    : NULL;
	if (extends(found, base))
		return found;
	GArray *fields = source_type_fields(record);
	found = NULL;
	for (guint i = 0; i < fields->len && !found; i++)
		found = find_allocated(g_array_index(fields, struct field, i).type, base,
		                       depth + 1);
	return found;
}

// Asks each record around the offset, the innermost first.
static struct source_type *find_node(struct source_type *type, uint64_t offset,
                                     struct source_type *base, int depth)
{
	type = source_type_element(type);
	if (depth == MAX_DEPTH || !type->size || !source_type_is_record(type))
		return NULL;
	offset %= type->size;
	GArray *fields = source_type_fields(type);
	for (guint i = 0; i < fields->len; i++) {
		const struct field *field = &g_array_index(fields, struct field, i);
		struct source_type *node =
		        field_covers(field, offset, false)
		                ? find_node(field->type, offset - field->offset_bits / 8, base,
		                            depth + 1)
		                : NULL;
		if (node)
			return node;
	}
	return find_allocated(type, base, 0) ?: !depth && extends(type, base) ? type : NULL;
}

struct pointee pointee_at(struct source_type *holder, uint64_t offset)
{
	static const char *const starts[] = {"_M_start", "__begin_", "_M_first", NULL};
	struct pointer_place place = pointer_place_at(holder, (int64_t)offset, 0);
	struct source_type *type = source_type_complete(place.target);
	if (!type || !type->size)
		return (struct pointee){0};
	// Rust keeps what may be any type behind a pointer to bytes.
	if (source_type_is_byte(type) && g_strcmp0(type->name, "u8") == 0)
		return (struct pointee){0};
	struct pointee pointee = {type, place.field,
	                          place.owner && source_type_is_library(place.owner),
	                          place.field && g_strv_contains(starts, place.field), false};
	if (pointee.is_array || !source_type_is_record(type) || !source_type_is_library(type))
		return pointee;
	struct source_type *node = find_node(holder, offset, type, 0);
	// A hash table's buckets and an iterator point at a node too, and do not say which kind.
	if (!node && type->name && type->name[0] == '_' && strstr(type->name, "_base"))
		return (struct pointee){0};
	pointee.type = node ?: type;
	pointee.is_node = node;
	// Such a pointer may be to a base, unless its container has said.
	pointee.is_in_library = node;
	return pointee;
}

bool pointee_may_be_larger(struct source_type *type, uint64_t least_bytes, uint64_t most_bytes)
{
	g_autoptr(GPtrArray) extensions = g_ptr_array_new();
	type_search_add_extensions(type->reader, type, extensions);
	for (guint i = 0; i < extensions->len; i++) {
		struct source_type *larger = extensions->pdata[i];
		if (larger->size > type->size && larger->size <= most_bytes &&
		    (larger->size >= least_bytes || source_type_is_flexible(larger)))
			return true;
	}
	return false;
}
