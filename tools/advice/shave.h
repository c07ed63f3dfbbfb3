// Blocks that are just over the edge of a size class.
#pragma once

#include "advice/saving.h"

struct shave {
	uint64_t bytes;     // 0 when nothing is worth shaving
	uint64_t requested; // of the blocks; 0 when they have several sizes
	int64_t saving_bytes;
	const struct allocator_model *model; // where that is saved
};

// The few bytes that keep most of the row's footprint out of a much cheaper class.
struct shave shave_here(const struct table *table, const struct row *row);

// The same for a power of two plus a small header, on jemalloc, where that costs most.
struct shave shave_elsewhere(const struct table *table, const struct row *row);
