// A hash table from one word to another, which is never 0. With GHashTable in its place, reading a
// raw capture of a million stacks takes 1.1 times as long.
#pragma once

#include <glib.h>
#include <stdint.h>

struct word_entry {
	uint64_t key;
	uint64_t value; // 0 in a free entry
};

// All zero is an empty map.
typedef struct word_map {
	struct word_entry *entries;
	size_t capacity; // a power of two
	size_t count;
} WordMap;

void word_map_clear(struct word_map *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WordMap, word_map_clear)
void word_map_grow(struct word_map *map);

// The key's entry, or the free one that it would get. The map has entries.
static inline struct word_entry *word_map_find(const struct word_map *map, uint64_t key)
{
	uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15);
	hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	// The high bits keep the entries in order as the map grows.
	size_t index = hash >> (__builtin_clzll(map->capacity) + 1);
	while (map->entries[index].value && map->entries[index].key != key)
		index = (index + 1) & (map->capacity - 1);
	return &map->entries[index];
}

// 0 if the key is new.
static inline uint64_t word_map_get(const struct word_map *map, uint64_t key)
{
	return map->count ? word_map_find(map, key)->value : 0;
}

// The key's value; a new key gets the fresh one.
static inline uint64_t word_map_intern(struct word_map *map, uint64_t key, uint64_t fresh)
{
	if (4 * map->count >= 3 * map->capacity)
		word_map_grow(map);
	struct word_entry *entry = word_map_find(map, key);
	if (!entry->value) {
		*entry = (struct word_entry){key, fresh};
		map->count++;
	}
	return entry->value;
}

static inline uint64_t word_of_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline uint32_t word_map_intern_pair(struct word_map *map, uint32_t first, uint32_t second,
                                            uint32_t fresh)
{
	return (uint32_t)word_map_intern(map, word_of_pair(first, second), fresh);
}
