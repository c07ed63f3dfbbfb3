// From a block's address to its bucket, without a hash or a lock: one cell for every 32 bytes of
// heap, in leaves that are mapped on demand. Whoever owns a block owns its cell.
#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/single_threaded.h>

#define SHADOW_GRANULE_BITS 5
#define SHADOW_LEAF_BITS 22
#define SHADOW_BRANCH_BITS 36
#define SHADOW_ADDRESS_BITS 48
#define SHADOW_SPARSE_BITS 13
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

struct shadow {
	// Where blocks can start less than a granule apart, each word of it has a plane of cells.
	uintptr_t plane_mask;
	// Under sampling, few blocks have a cell. A small count of them by hash then spares a free
	// the cache miss, and the process a shadow of its whole heap.
	bool sparse;
	uint32_t **branches[SHADOW_BRANCHES];
	uint16_t sparse_counts[1 << SHADOW_SPARSE_BITS];
};

INTERNAL struct shadow shadow;

ALWAYS_INLINE uint32_t cell_make(const void *block, uint32_t id)
{
	return id << CELL_ID_SHIFT | ((uintptr_t)block >> 3 & CELL_WORD_MASK);
}

ALWAYS_INLINE bool cell_is_block(uint32_t value)
{
	return value && (value & CELL_MARKS) != CELL_DATA;
}

// For a watched cell, which other threads may be changing.
ALWAYS_INLINE bool cell_replace(uint32_t *cell, uint32_t expected, uint32_t value)
{
	if (!__libc_single_threaded)
		return swap_if_equal(cell, expected, value);
	bool equal = *cell == expected;
	if (equal)
		*cell = value;
	return equal;
}

ALWAYS_INLINE uint32_t *shadow_find_in(const void *block, uintptr_t plane_mask)
{
	uintptr_t address = (uintptr_t)block;
	uint32_t **branch = shadow.branches[(address >> SHADOW_BRANCH_BITS) % SHADOW_BRANCHES];
	if (unlikely(!branch))
		return NULL;
	uint32_t *leaf = branch[(address >> SHADOW_LEAF_BITS) % SHADOW_BRANCH_LEAVES];
	if (unlikely(!leaf))
		return NULL;
	return leaf + (address >> 3 & plane_mask) * SHADOW_PLANE_CELLS +
	       (address >> SHADOW_GRANULE_BITS) % SHADOW_PLANE_CELLS;
}

// NULL where no block has ever been near.
ALWAYS_INLINE uint32_t *shadow_find(const void *block)
{
	return shadow_find_in(block, shadow.plane_mask);
}

uint32_t *shadow_add_slow(const void *block);

// NULL when out of memory.
ALWAYS_INLINE uint32_t *shadow_claim(const void *block)
{
	uint32_t *cell = shadow_find(block);
	return likely(cell) ? cell : shadow_add_slow(block);
}

ALWAYS_INLINE uint16_t *shadow_sparse_count(const void *block)
{
	return &shadow.sparse_counts[hash_word(block) >> (64 - SHADOW_SPARSE_BITS)];
}

// False is certain.
ALWAYS_INLINE bool shadow_may_hold(const void *block)
{
	return !shadow.sparse || load_relaxed(shadow_sparse_count(block));
}

ALWAYS_INLINE void shadow_set(uint32_t *cell, const void *block, uint32_t id)
{
	if (unlikely(shadow.sparse))
		add_relaxed(shadow_sparse_count(block), 1);
	*cell = cell_make(block, id);
}

ALWAYS_INLINE void shadow_clear(uint32_t *cell, const void *block)
{
	if (unlikely(shadow.sparse))
		add_relaxed(shadow_sparse_count(block), -1);
	*cell = 0;
}

// The cell of the live block that starts exactly there, or NULL. Any value may be asked about.
ALWAYS_INLINE uint32_t *shadow_live_cell(const void *pointer)
{
	if ((uintptr_t)pointer % 8 ||
	    ((uintptr_t)pointer & ~MEMORY_TAG_MASK) >> SHADOW_ADDRESS_BITS ||
	    !shadow_may_hold(pointer))
		return NULL;
	uint32_t *cell = shadow_find(pointer);
	uint32_t value = cell ? load_relaxed(cell) : 0;
	return cell_is_block(value) && (value & CELL_WORD_MASK) == cell_make(pointer, 0) ? cell
	                                                                                 : NULL;
}

// A block of more than SHADOW_SIZES_BYTES can keep its two sizes in the cells that it covers.
#define SHADOW_SIZES_BYTES (5 << SHADOW_GRANULE_BITS)
void shadow_store_sizes(const void *block, size_t requested, size_t usable);
void shadow_load_sizes(const void *block, size_t *requested, size_t *usable);

void shadow_visit_blocks(void (*visit)(const void *block, uint32_t *cell));
size_t shadow_resident_bytes(void);
