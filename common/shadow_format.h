// The agent's map from a block's address to its bucket, which the viewer reads from outside. An
// address selects a branch, a leaf in that, and a cell in the leaf.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SHADOW_GRANULE_BITS 5
#define SHADOW_LEAF_BITS 22
#define SHADOW_BRANCH_BITS 36
#define SHADOW_ADDRESS_BITS 48
#define SHADOW_PLANE_CELLS (1 << (SHADOW_LEAF_BITS - SHADOW_GRANULE_BITS))
#define SHADOW_BRANCH_LEAVES (1 << (SHADOW_BRANCH_BITS - SHADOW_LEAF_BITS))
#define SHADOW_BRANCHES (1 << (SHADOW_ADDRESS_BITS - SHADOW_BRANCH_BITS))

// A cell is 0, or a bucket's id above these bits.
enum {
	CELL_WORD_MASK = 3, // which word of the granule the block starts at
	CELL_WATCHED = 4,   // freeing it takes the slow path
	CELL_BUSY = 8,      // with CELL_WATCHED: another thread is reading the block
	CELL_DATA = 8,      // without it: no block starts here, and the id's bits hold other data
	CELL_MARKS = 12,
	CELL_ID_SHIFT = 4,
};
// The id of a block that is live but in no bucket, because recording has stopped.
#define UNCOUNTED_ID 1

#define CELL_DATA_BITS (32 - CELL_ID_SHIFT)

static inline bool cell_is_block(uint32_t value)
{
	return value && (value & CELL_MARKS) != CELL_DATA;
}

static inline size_t shadow_cell_index(uint64_t address, uint64_t plane_mask)
{
	return (address >> 3 & plane_mask) * SHADOW_PLANE_CELLS +
	       (address >> SHADOW_GRANULE_BITS) % SHADOW_PLANE_CELLS;
}

// A block of a wide bucket has its request in the next two cells, and its usable size in two more.
static inline uint64_t shadow_join_size(uint32_t low_cell, uint32_t high_cell)
{
	return low_cell >> CELL_ID_SHIFT | (uint64_t)(high_cell >> CELL_ID_SHIFT) << CELL_DATA_BITS;
}
