// How each allocator lays its blocks and its own tables out in pages.
#pragma once

#include "heap/roots.h"

struct allocator_pages {
	const char *name;
	bool is_glibc;
	bool maps_unreserved; // as few programs do
	// A slab holds blocks of one size, and is given back only as a whole. The function returns
	// 0 for blocks that are in none. NULL if pages are given back one by one.
	uint64_t (*slab_bytes)(uint64_t block_bytes, uint64_t page_bytes);
	uint64_t slab_alignment; // 0 for a page
	// Adds the struct address_range in one of its mappings that hold its tables. May be NULL.
	void (*find_tables)(const struct block_index *index, const struct memory *memory,
	                    const struct mapping *mapping, GArray *ranges);
};

// Never NULL, though the name may be.
const struct allocator_pages *allocator_pages_of(const char *name);
