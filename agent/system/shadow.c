#include "agent/system/shadow.h"

#include "agent/system/capture.h"
#include "agent/system/kernel.h"
#include "agent/system/pages.h"
#include "agent/system/regions.h"

#include <sys/sysinfo.h>

#define MAX_LEAF_PAGES \
	((CELL_WORD_MASK + 1) * SHADOW_PLANE_CELLS * sizeof(uint32_t) / SMALL_PAGE_BYTES)

// A bit for each part of a branch that has a leaf, so that a search reads few pages.
#define PART_LEAVES (SHADOW_BRANCH_LEAVES / 32)
static uint32_t used_parts[SHADOW_BRANCHES];

struct shadow shadow;

static size_t leaf_cells(void)
{
	return (shadow.plane_mask + 1) * SHADOW_PLANE_CELLS;
}

static void *map_once(void **place, size_t bytes)
{
	if (!load_acquire(place)) {
		void *pages = pages_map(bytes);
		if (pages && !swap_if_equal(place, NULL, pages))
			regions_give_back(pages, bytes);
	}
	return load_acquire(place);
}

COLD uint32_t *shadow_add_slow(const void *block)
{
	uintptr_t address = (uintptr_t)block;
	void **branch = map_once(
	        (void **)&shadow.branches[(address >> SHADOW_BRANCH_BITS) % SHADOW_BRANCHES],
	        SHADOW_BRANCH_LEAVES * sizeof *branch);
	__atomic_or_fetch(&used_parts[(address >> SHADOW_BRANCH_BITS) % SHADOW_BRANCHES],
	                  1U << (address >> SHADOW_LEAF_BITS) % SHADOW_BRANCH_LEAVES / PART_LEAVES,
	                  __ATOMIC_RELAXED);
	if (branch)
		map_once(&branch[(address >> SHADOW_LEAF_BITS) % SHADOW_BRANCH_LEAVES],
		         leaf_cells() * sizeof(uint32_t));
	return shadow_find(block);
}

static const char *granule_after(const void *block, int granules)
{
	return (const char *)block + (granules << SHADOW_GRANULE_BITS);
}

void shadow_store_sizes(const void *block, size_t requested, size_t usable)
{
	const size_t halves[] = {requested, requested >> CELL_DATA_BITS, usable,
	                         usable >> CELL_DATA_BITS};
	for (int half = 0; half < 4; half++) {
		uint32_t *cell = shadow_claim(granule_after(block, half + 1));
		if (cell)
			*cell = (uint32_t)halves[half] << CELL_ID_SHIFT | CELL_DATA;
	}
}

void shadow_load_sizes(const void *block, size_t *requested, size_t *usable)
{
	uint32_t halves[4];
	for (int half = 0; half < 4; half++) {
		const uint32_t *cell = shadow_find(granule_after(block, half + 1));
		halves[half] = cell ? *cell : 0;
	}
	*requested = shadow_join_size(halves[0], halves[1]);
	*usable = shadow_join_size(halves[2], halves[3]);
}

// The first leaf at or after the number, which is an address without its SHADOW_LEAF_BITS.
static uint32_t *next_leaf(uintptr_t *number)
{
	while (*number < (uintptr_t)SHADOW_BRANCHES * SHADOW_BRANCH_LEAVES) {
		size_t index = *number / SHADOW_BRANCH_LEAVES,
		       leaf = *number % SHADOW_BRANCH_LEAVES;
		uint32_t parts = load_relaxed(&used_parts[index]) >> leaf / PART_LEAVES;
		uint32_t **branch = parts & 1 ? shadow.branches[index] : NULL;
		if (branch && branch[leaf])
			return branch[leaf];
		*number += branch  ? 1
		           : parts ? PART_LEAVES - leaf % PART_LEAVES
		                   : SHADOW_BRANCH_LEAVES - leaf;
	}
	return NULL;
}

static void visit_cells(uintptr_t number, uint32_t *leaf, size_t first, size_t count,
                        void (*visit)(const void *block, uint32_t *cell))
{
	for (size_t index = first; index < first + count; index++) {
		if (!cell_is_block(leaf[index]))
			continue;
		uintptr_t address = number << SHADOW_LEAF_BITS |
		                    index % SHADOW_PLANE_CELLS << SHADOW_GRANULE_BITS |
		                    (leaf[index] & CELL_WORD_MASK) << 3;
		visit((const void *)address, &leaf[index]);
	}
}

void shadow_visit_blocks(void (*visit)(const void *block, uint32_t *cell))
{
	// A page that is not in memory was never written, unless something is in swap.
	struct sysinfo system = {0};
	bool swapping = kernel(sysinfo, &system) < 0 || system.freeswap != system.totalswap;
	size_t page_cells = capture.header->page_bytes / sizeof(uint32_t);
	unsigned char resident[MAX_LEAF_PAGES];
	uint32_t *leaf;
	for (uintptr_t number = 0; (leaf = next_leaf(&number)); number++) {
		pages_find_resident(leaf, leaf_cells() * sizeof *leaf, resident);
		for (size_t page = 0; page < leaf_cells() / page_cells; page++)
			if (resident[page] || swapping)
				visit_cells(number, leaf, page * page_cells, page_cells, visit);
	}
}

size_t shadow_resident_bytes(void)
{
	size_t bytes = 0;
	unsigned char resident[MAX_LEAF_PAGES];
	uint32_t *leaf;
	for (uintptr_t number = 0; (leaf = next_leaf(&number)); number++)
		bytes += pages_find_resident(leaf, leaf_cells() * sizeof *leaf, resident);
	return bytes;
}
