#include "types/pointer_place.h"

static struct pointer_place find_pointer(struct source_type *type, uint64_t offset, uint64_t stride)
{
	struct source_type *element = source_type_element(type);
	if (element != type && element->size)
		return find_pointer(element, offset % element->size,
		                    stride % element->size ? stride : 0);
	if (source_type_is_pointer(type))
		return (struct pointer_place){
		        .found = true,
		        .target = offset || stride ? NULL : source_type_pointee(type)};
	struct pointer_place place = {0};
	GArray *fields = source_type_fields(type);
	for (guint i = 0; i < fields->len; i++) {
		struct field *field = &g_array_index(fields, struct field, i);
		if (!field_covers(field, offset, i + 1 == fields->len))
			continue;
		struct pointer_place inner =
		        find_pointer(field->type, offset - field->offset_bits / 8, stride);
		if (!inner.found)
			continue;
		// Which member of a union is in use cannot be told.
		if (place.found && !source_type_equal(inner.target, place.target))
			return (struct pointer_place){.found = true};
		place = inner;
		if (!place.field) {
			place.owner = type;
			place.field = field->name;
		}
	}
	return place;
}

struct pointer_place pointer_place_at(struct source_type *type, int64_t offset, uint64_t stride)
{
	type = source_type_complete(type);
	int64_t size = type ? (int64_t)type->size : 0;
	if (size <= 0)
		return type && offset >= 0 ? find_pointer(type, offset, stride)
		                           : (struct pointer_place){0};
	// Past the end of a struct lies either the next one or the rest of a derived one.
	bool steps_over_elements = stride && stride % size == 0;
	if ((steps_over_elements && !source_type_is_flexible(type)) || source_type_is_pointer(type))
		return find_pointer(type, (offset % size + size) % size, stride % size);
	return offset < 0 ? (struct pointer_place){0} : find_pointer(type, offset, stride);
}
