#include "base/identity.h"

#include <string.h>

struct entry {
	const uint64_t *words;
	size_t count;
	uintptr_t value;
};

static guint entry_hash(const void *data)
{
	const struct entry *entry = data;
	uint64_t hash = 0;
	for (size_t i = 0; i < entry->count; i++)
		hash = (hash ^ (hash >> 32) ^ entry->words[i]) * UINT64_C(0x9e3779b97f4a7c15);
	return (guint)(hash >> 32);
}

static gboolean entry_equal(const void *left_data, const void *right_data)
{
	const struct entry *left = left_data;
	const struct entry *right = right_data;
	return left->count == right->count &&
	       memcmp(left->words, right->words, left->count * sizeof(uint64_t)) == 0;
}

GHashTable *identity_map_new(void)
{
	return g_hash_table_new_full(entry_hash, entry_equal, g_free, NULL);
}

uintptr_t *identity_slot(GHashTable *map, const uint64_t *words, size_t count)
{
	struct entry *entry = g_hash_table_lookup(map, &(struct entry){words, count, 0});
	if (!entry) {
		size_t bytes = count * sizeof(uint64_t);
		entry = g_malloc(sizeof(*entry) + bytes);
		*entry = (struct entry){memcpy(entry + 1, words, bytes), count, 0};
		g_hash_table_add(map, entry);
	}
	return &entry->value;
}
