// What glibc maps without keeping a list: large blocks, and the segments of a scattered main arena.
// Both are found by the headers at the starts of pages.
#pragma once

#include "heap/glibc_arenas.h"

struct glibc_mapped_block {
	uint64_t start;
	uint64_t usable_bytes;
	uint64_t footprint;
};

// Returns the struct glibc_mapped_block, by address, and adds to the arenas' segments. Sets
// *unaccounted_bytes to how far they are from glibc's own totals.
GArray *glibc_mapped_find(struct glibc_arenas *arenas, const struct memory *memory,
                          uint64_t *unaccounted_bytes);
