// From a block's address to its bucket, without a hash or a lock: one cell for every 32 bytes of
// heap, in leaves that are mapped on demand. Whoever owns a block owns its cell.
#pragma once

#include "agent/system/compiler.h"
#include "common/shadow_format.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/single_threaded.h>

#define SHADOW_SPARSE_BITS 13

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
	return leaf + shadow_cell_index(address, plane_mask);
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

// False is certain, in both. The first is only for a sparse shadow.
ALWAYS_INLINE bool shadow_may_hold_sample(const void *block)
{
	return load_relaxed(shadow_sparse_count(block));
}

ALWAYS_INLINE bool shadow_may_hold(const void *block)
{
	return !shadow.sparse || shadow_may_hold_sample(block);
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
