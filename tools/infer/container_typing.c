#include "infer/container_typing.h"

#include "common/allocator_model.h"

enum {
	// hashbrown reads control bytes a vector at a time, or else a word at a time.
	WIDEST_GROUP_BYTES = 16,
	NARROWEST_GROUP_BYTES = 8,
	MIN_BUCKETS = 4,
};

static const struct type *table_layout(struct profile *profile, const struct type *entry,
                                       uint64_t buckets, uint64_t control_bytes, uint64_t requested)
{
	g_autofree char *name = g_strdup_printf("hashbrown::raw::RawTable<%s>", entry->name);
	// Several functions make the same table.
	const char *interned = profile_intern(profile, name);
	for (guint i = 0; i < profile->types->len; i++) {
		const struct type *known = profile->types->pdata[i];
		if (known->name == interned && known->size == requested)
			return known;
	}
	g_autofree char *slots =
	        g_strdup_printf("buckets: [%s; %" G_GUINT64_FORMAT "]", entry->name, buckets);
	g_autofree char *control =
	        g_strdup_printf("control: [u8; %" G_GUINT64_FORMAT "]", control_bytes);
	const struct member members[] = {
	        {.name = profile_intern(profile, "buckets"),
	         .declaration = profile_intern(profile, slots),
	         .size_bits = 8 * buckets * entry->size,
	         .alignment = entry->alignment,
	         .type = entry->kind == TYPE_SCALAR ? NULL : entry,
	         .elements = buckets},
	        {.name = profile_intern(profile, "control"),
	         .declaration = profile_intern(profile, control),
	         .offset_bits = 8 * (requested - control_bytes),
	         .size_bits = 8 * control_bytes,
	         .alignment = control_bytes - buckets,
	         .elements = control_bytes},
	};
	struct type *table = profile_add_type(profile, name, TYPE_STRUCT);
	table->size = requested;
	table->alignment = 1;
	table->library = true;
	g_array_append_vals(table->members, members, G_N_ELEMENTS(members));
	return table;
}

static const struct type *find_table(struct profile *profile, const struct type *entry,
                                     uint64_t requested)
{
	for (uint64_t buckets = MIN_BUCKETS; buckets <= requested / (entry->size + 1); buckets *= 2)
		for (uint64_t group = WIDEST_GROUP_BYTES; group >= NARROWEST_GROUP_BYTES;
		     group /= 2)
			if (round_up(buckets * entry->size, MAX(group, entry->alignment)) +
			            buckets + group ==
			    requested)
				return table_layout(profile, entry, buckets, buckets + group,
				                    requested);
	return NULL;
}

struct typing container_typing(struct profile *profile, struct type_layouts *layouts,
                               const struct container *container, const struct bucket *bucket)
{
	const struct fixed_element *fixed = container->fixed;
	struct source_type *element = container->element;
	// Only a record has a layout, so an array of them is taken apart.
	if (element && container->kind != CONTAINER_HASH_TABLE &&
	    source_type_is_record(source_type_element(element)))
		element = source_type_element(element);
	const struct type *type = element ? type_layout(layouts, element)
	                                  : type_layout_opaque(layouts, fixed->name, fixed->bytes);
	uint64_t requested = bucket->max_requested;
	bool is_range = bucket->min_requested != requested;
	uint64_t bytes = container->element ? container->element->size : fixed->bytes;
	struct typing typing = {.shape = SHAPE_ARRAY,
	                        .offset =
	                                round_up(container->header_bytes, MAX(type->alignment, 1))};
	bool fits = false;
	switch (container->kind) {
	case CONTAINER_BOX:
		fits = !is_range && requested == bytes;
		if (fits && element == container->element)
			typing.shape = SHAPE_SINGLE;
		// This also copies slices, whose debug info is that of one element.
		if (strstr(container->function, "clone_from_ref"))
			fits = is_range || requested % bytes == 0;
		break;
	case CONTAINER_VEC:
		fits = is_range || requested % bytes == 0;
		break;
	case CONTAINER_HASH_TABLE:
		return (struct typing){.type = is_range ? NULL
		                                        : find_table(profile, type, requested)};
	default:
		// Rounding or a terminator may follow the elements.
		fits = requested >= typing.offset;
	}
	typing.type = fits ? type : NULL;
	return typing;
}
