// One thread's part of a scan: a range of blocks, and what it has found in them.
#pragma once

#include "heap/block_index.h"
#include "heap/fills.h"
#include "heap/window.h"

#define DISTANCES 256
#define BLOCK_WORK_BYTES 64

struct block_scan {
	struct heap *heap;
	const struct memory *memory;
	const struct block_index *index;
	gint64 deadline;
	uint32_t first, end;
	uint64_t work; // of those blocks
	bool has_gaps; // some of them were left out, and have no first edge

	struct group_use *uses;
	GPtrArray *word_slabs; // hold the words of the uses
	struct word_use *free_words;
	size_t free_word_count;
	// The heap's first_edges count from this array's start.
	struct edge *edges;
	size_t edge_count, edge_capacity;
	bool lost_edges;
	uint64_t *text_hashes;
	size_t text_count;
	struct fills fills;

	uint32_t distances[DISTANCES]; // from a block to its last target, by group and word
	uint64_t prefetched_end;       // in the window
	bool has_far_pointers;         // since the last prefetch
	struct window window;
};

// For one block, in bytes that take as long.
static inline uint64_t block_scan_work(const struct group *group)
{
	return group->size + BLOCK_WORK_BYTES;
}

// Takes a struct block_scan. At the deadline, it lowers that one's end and returns.
void *block_scan_run(void *data);
