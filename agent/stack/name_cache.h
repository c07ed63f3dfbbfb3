// From a 64-bit hash of a stack to what was found out about it. The hash is trusted. Starts small,
// as each thread has its own, and forgets once it has stopped growing.
#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Tables have at most this many places, chosen by the bits of a hash just below the 32nd.
#define HASH_PLACE_BITS 15

struct stack_name {
	uint64_t hash;
	uint32_t id;   // of a record, such as its bucket; the caller's to set, and 0 at first
	uint32_t next; // the stack table's own
};

struct name_cache {
	struct stack_name (*pairs)[2]; // the newer first
	uint32_t mask;
	uint32_t added_count;
};

bool name_cache_init(struct name_cache *cache);
// The entry is valid until the next is added.
struct stack_name *name_cache_add(struct name_cache *cache, struct stack_name name);

ALWAYS_INLINE uint32_t hash_place(uint64_t hash, uint32_t mask)
{
	return (uint32_t)hash >> (32 - HASH_PLACE_BITS) & mask;
}

ALWAYS_INLINE struct stack_name *name_cache_pair(const struct name_cache *cache, uint64_t hash)
{
	return cache->pairs[hash_place(hash, cache->mask)];
}

ALWAYS_INLINE struct stack_name *name_cache_find(const struct name_cache *cache, uint64_t hash)
{
	struct stack_name *pair = name_cache_pair(cache, hash);
	if (likely(pair[0].hash == hash))
		return &pair[0];
	return likely(pair[1].hash == hash) ? &pair[1] : NULL;
}
