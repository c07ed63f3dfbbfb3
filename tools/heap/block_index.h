// From any address to the block that holds it. Blocks lie in a few dense regions, and each region
// has a table of the first block in every so many bytes.
#pragma once

#include "heap/heap.h"

// The top byte of an arm64 pointer may hold a tag.
#define POINTER_MASK (HEAP_ADDRESS_LIMIT - 1)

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
