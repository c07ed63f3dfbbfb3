// Blocks that are just over the edge of a size class.
#pragma once

#include "advice/saving.h"

struct shave {
	uint64_t bytes;      // off each request; 0 when nothing is worth shaving
	uint64_t data_bytes; // of those, what is not tail padding
	uint64_t size;       // of the heaviest blocks, without a hidden header
	bool several;        // other sizes gain too
	int64_t saving_here_bytes;
	int64_t saving_bytes;
	const struct allocator_model *model; // where that is saved
};

// The few bytes that keep most of the row's footprint out of a much cheaper class.
struct shave shave_here(const struct table *table, const struct row *row);

// The same for a power of two plus a small header, on jemalloc, where that costs most.
struct shave shave_elsewhere(const struct table *table, const struct row *row);

// A whole word off the user's own struct or class, however much of it that is.
struct shave shave_word(const struct table *table, const struct row *row);
