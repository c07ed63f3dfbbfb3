// Lists the live blocks of a process that has no agent, by walking glibc's own structures.
// A group's size is its blocks' usable size, and its source is their mark.
#pragma once

#include "heap/heap.h"

#define MARKED_WORDS 5

// Tells blocks apart by how they begin; 0 for most. Words past the block's end are zero.
typedef uint32_t block_marker(void *data, const uint64_t words[MARKED_WORDS],
                              uint64_t usable_bytes);

struct glibc_walk {
	block_marker *marker; // or NULL
	void *marker_data;
	bool is_still; // nothing runs, so what does not hold together is damaged

	bool is_found;            // there is an arena
	uint64_t missed_bytes;    // that could not be walked, or are not as glibc's totals say
	uint32_t unsettled_lists; // of free blocks, some of which then count as live
};

// Fails on a heap that it does not understand, and says what is wrong with it. Mappings that hold
// nothing but chunks are named "[heap]".
bool glibc_list_blocks(struct glibc_walk *walk, struct memory *memory, struct heap *heap,
                       GError **error);
