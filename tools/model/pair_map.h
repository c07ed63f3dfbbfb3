// A hash table from two 32-bit numbers to a third, all held in GLib's pointers.
#pragma once

#include <glib.h>
#include <stdint.h>

static inline guint pair_map_hash(const void *key)
{
	return (guint)(((uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static inline GHashTable *pair_map_new(void)
{
	return g_hash_table_new(pair_map_hash, NULL);
}

// The pair's value; a new pair gets the fresh one, which is not 0.
static inline uint32_t pair_map_intern(GHashTable *map, uint32_t first, uint32_t second,
                                       uint32_t fresh)
{
	void *key = (void *)((uintptr_t)first << 32 | second);
	uint32_t value = GPOINTER_TO_UINT(g_hash_table_lookup(map, key));
	if (!value)
		g_hash_table_insert(map, key, GUINT_TO_POINTER(fresh));
	return value ? value : fresh;
}
