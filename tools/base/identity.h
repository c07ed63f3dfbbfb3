// A hash table whose key is a few words: numbers, and pointers to interned strings or objects.
#pragma once

#include <glib.h>
#include <stdint.h>

GHashTable *identity_map_new(void);
// Where the key's value is kept; 0 for a new key. Valid while the map lives.
uintptr_t *identity_slot(GHashTable *map, const uint64_t *words, size_t count);

#define IDENTITY_SLOT(map, ...) \
	identity_slot(map, (uint64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((uint64_t[]){__VA_ARGS__})))

// Appends to a longer key, a GArray of uint64_t.
#define IDENTITY_APPEND(key, ...) \
	g_array_append_vals(key, ((uint64_t[]){__VA_ARGS__}), \
	                    G_N_ELEMENTS(((uint64_t[]){__VA_ARGS__})))

static inline uint64_t identity_of(const void *pointer)
{
	return (uintptr_t)pointer;
}
