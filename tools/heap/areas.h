// Divides a process's address space by what its memory is for, where no block lies.
#pragma once

#include "heap/roots.h"

enum area_use {
	AREA_FILE,
	AREA_GLOBALS,
	AREA_STACK,
	AREA_MAPPED,
	AREA_ALLOCATOR,
	AREA_ARENA_TOP,
	AREA_ALLOCATOR_TABLES,
	AREA_AGENT,
	AREA_OTHER,
};

struct area {
	uint64_t start;
	uint64_t end;
	enum area_use use;
	const struct mapping *mapping; // that it is a part of
};

// struct area, by address, for each mapping that may have a resident page. The caller frees it.
// Counts the thread arenas in the heap's account.
GArray *areas_find(struct heap *heap, const struct memory *memory, const struct block_index *index,
                   GArray *own_ranges);
