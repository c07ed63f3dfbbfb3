// From any address to the block that holds it. Blocks lie in a few dense regions, and each region
// has a table of the first block in every so many bytes.
#pragma once

#include "heap/heap.h"

// The top byte of an arm64 pointer may hold a tag.
#define POINTER_MASK (HEAP_ADDRESS_LIMIT - 1)

#define PREFETCHED_WORDS 512
#define NEAR_BYTES (1 << 18)

struct block_region {
	uint64_t start;
	uint64_t end;
	uint32_t *firsts; // for each slot, the last block that starts at or before it; and one more
	uint32_t shift;
};

struct block_index {
	const struct heap *heap;
	uint64_t start;
	uint64_t span;
	GArray *regions; // struct block_region
};

struct block_index block_index_new(const struct heap *heap);
void block_index_clear(struct block_index *index);
// The first block that ends after the address; the count of blocks if there is none.
uint32_t block_index_next(const struct block_index *index, uint64_t address);

// False is certain, and most words that are no pointers give it.
static inline bool block_index_may_hold(const struct block_index *index, uint64_t word)
{
	return (word & POINTER_MASK) - index->start < index->span;
}

// NO_BLOCK if no block holds the address.
uint32_t block_index_find(const struct block_index *index, uint64_t address);

// The address of these two must be one that the index may hold.

static inline const uint32_t *block_index_slot(const struct block_index *index, uint64_t address)
{
	const struct block_region *region = (const void *)index->regions->data;
	for (guint count = index->regions->len; count > 1; count -= count / 2)
		region += region[count / 2].start <= address ? count / 2 : 0;
	return &region->firsts[(MIN(address, region->end) - region->start) >> region->shift];
}

// The last block that starts at or before the address.
static inline uint32_t block_index_at_or_before(const struct block_index *index, uint64_t address)
{
	const uint32_t *slot = block_index_slot(index, address);
	uint32_t block = slot[0];
	for (uint32_t count = slot[1] - block + 1; count > 1; count -= count / 2)
		block += index->heap->starts[block + count / 2] <= address ? count / 2 : 0;
	return block;
}

// Whether, in a pass over the heap that has reached the place, looking the address up is likely to
// miss the cache.
static inline bool block_index_is_far(uint64_t address, uint64_t place)
{
	return address - place + NEAR_BYTES > 2 * NEAR_BYTES;
}

// Prepares the look-up of those far from the place, among at most PREFETCHED_WORDS.
void block_index_prefetch(const struct block_index *index, const uint8_t *words, size_t count,
                          uint64_t place);
