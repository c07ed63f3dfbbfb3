// A hash set of record ids, for one thread. The keys stay in the records, so a slot is four bytes:
// the id, and a few bits of the hash that spare most needless visits to a record.
#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>
#include <stdint.h>

#define ID_INDEX_TAG_BITS 4
#define ID_INDEX_TAG_MASK ((1U << ID_INDEX_TAG_BITS) - 1)

struct id_index {
	uint32_t *slots;
	uint32_t mask;
	uint32_t shift;
	uint32_t count;
};

typedef uint64_t id_hash_function(uint32_t id);
typedef bool id_match_function(uint32_t id, const void *key);

// Also sets up an index that is all zero. Leaves it as it was on failure.
bool id_index_grow(struct id_index *index, id_hash_function *hash_of);

ALWAYS_INLINE uint32_t id_index_tag(uint64_t hash)
{
	return (uint32_t)(hash >> 32) & ID_INDEX_TAG_MASK;
}

// The slot that holds the key's id, or else the empty one where it belongs.
ALWAYS_INLINE uint32_t *id_index_find(const struct id_index *index, uint64_t hash,
                                      id_match_function *matches, const void *key)
{
	for (uint32_t position = hash >> index->shift;; position = (position + 1) & index->mask) {
		uint32_t slot = index->slots[position];
		if (unlikely(!slot) || likely((slot & ID_INDEX_TAG_MASK) == id_index_tag(hash) &&
		                              matches(slot >> ID_INDEX_TAG_BITS, key)))
			return &index->slots[position];
	}
}

ALWAYS_INLINE uint32_t id_index_id(const uint32_t *slot)
{
	return *slot >> ID_INDEX_TAG_BITS;
}

// Fills the empty slot that id_index_find gave. Does nothing for id 0.
ALWAYS_INLINE void id_index_add(struct id_index *index, uint32_t *slot, uint64_t hash, uint32_t id,
                                id_hash_function *hash_of)
{
	// The last slot stays empty even if growing fails, so that every search ends.
	if (unlikely(!id || index->count == index->mask))
		return;
	*slot = id << ID_INDEX_TAG_BITS | id_index_tag(hash);
	if (unlikely(++index->count > index->mask / 8 * 5))
		id_index_grow(index, hash_of);
}
