#include "contents/owner_links.h"

#define CACHED_OFFSET_BITS 16

static struct owner_link link_at(const struct owner_links *links, const struct typing *typing,
                                 uint64_t offset)
{
	struct owner_link link = {.place = member_place_in_block(typing, offset)};
	const char *target =
	        typing->shape == SHAPE_ARRAY
	                ? link.place.target ?: member_place_element_target(links->profile, typing)
	                : NULL;
	link.element_target = target ? g_hash_table_lookup(links->classes, target) : NULL;
	return link;
}

uint32_t owner_links_find(struct owner_links *links, uint32_t group, uint32_t word)
{
	const struct typing *typing = links->typings[group];
	uint64_t header = heap_group(links->heap, group)->header_bytes;
	uint64_t offset = (uint64_t)word * WORD_BYTES;
	if (offset < header)
		return UNTYPED_LINK;
	offset -= header;
	if (typing->shape == SHAPE_ARRAY && offset >= typing->offset && typing->type->size)
		offset = typing->offset + (offset - typing->offset) % typing->type->size;
	uint32_t index = offset >> CACHED_OFFSET_BITS
	                         ? SCRATCH_LINK
	                         : (uint32_t)word_map_intern(
	                                   &links->by_place,
	                                   (uintptr_t)typing << CACHED_OFFSET_BITS | offset,
	                                   links->all->len);
	if (index == SCRATCH_LINK || index == links->all->len) {
		g_array_set_size(links->all, MAX(links->all->len, index + 1));
		g_array_index(links->all, struct owner_link, index) =
		        link_at(links, typing, offset);
	}
	return index;
}

// Only those of C++, where a pointer's type can be trusted. C casts between structs that start
// alike.
static GHashTable *classes_by_name(const struct profile *profile)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < profile->types->len; i++) {
		const struct type *type = profile->types->pdata[i];
		if (type->kind == TYPE_STRUCT && type->language == LANGUAGE_CXX && type->name)
			g_hash_table_insert(names, (char *)type->name, (void *)type);
	}
	return names;
}

static uint32_t *find_models(const struct heap *heap, const struct typing **typings)
{
	uint32_t *models = g_new0(uint32_t, heap->groups->len + 1);
	g_auto(WordMap) firsts = {0};
	for (guint i = 0; i < heap->groups->len; i++)
		if (typings[i])
			models[i] = (uint32_t)word_map_intern(
			        &firsts,
			        (uintptr_t)typings[i] << 8 | heap_group(heap, i)->header_bytes,
			        i + 1);
	return models;
}

void owner_links_init(struct owner_links *links, const struct join *join)
{
	const struct typing **typings = join_typings(join);
	*links = (struct owner_links){
	        join->profile,
	        join->heap,
	        typings,
	        find_models(join->heap, typings),
	        g_array_set_size(g_array_new(false, true, sizeof(struct owner_link)), FIXED_LINKS),
	        .classes = classes_by_name(join->profile)};
	g_array_index(links->all, struct owner_link, UNTYPED_LINK).place.may_point = true;
}

void owner_links_clear(struct owner_links *links)
{
	g_free(links->typings);
	g_free(links->models);
	g_array_unref(links->all);
	word_map_clear(&links->by_place);
	g_hash_table_unref(links->classes);
}
