#include "base/word_map.h"

#define FIRST_CAPACITY 64

void word_map_clear(struct word_map *map)
{
	g_free(map->entries);
	*map = (struct word_map){0};
}

void word_map_grow(struct word_map *map)
{
	g_autofree struct word_entry *old = map->entries;
	size_t old_capacity = map->capacity;
	map->capacity = MAX(2 * old_capacity, FIRST_CAPACITY);
	map->entries = g_new0(struct word_entry, map->capacity);
	for (size_t i = 0; i < old_capacity; i++)
		if (old[i].value)
			*word_map_find(map, old[i].key) = old[i];
}
