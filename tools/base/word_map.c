#include "base/word_map.h"

#include "base/huge_pages.h"

#include <string.h>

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
	// A fresh page that is read before it is written would fault twice.
	map->entries = memset(HUGE_RENEW(struct word_entry, NULL, map->capacity), 0,
	                      map->capacity * sizeof(*map->entries));
	for (size_t i = 0; i < old_capacity; i++)
		if (old[i].value)
			*word_map_find(map, old[i].key) = old[i];
}
