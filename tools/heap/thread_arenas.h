// The heaps of glibc's thread arenas, and the free end of each arena, which malloc_trim leaves
// alone.
#pragma once

#include "base/word_map.h"
#include "heap/block_index.h"

struct thread_arenas {
	GArray *heaps;         // struct address_range
	GArray *tops;          // struct address_range: one for each arena, perhaps empty
	struct word_map sizes; // of each arena, by its address
	uint64_t bytes;        // of all
	uint64_t largest_bytes;
};

bool thread_arenas_starts_heap(const struct memory *memory, uint64_t address);
// Adds those in the mapping.
void thread_arenas_find(const struct block_index *index, const struct memory *memory,
                        const struct mapping *mapping, struct thread_arenas *arenas);
