// Finds glibc's arenas, and the memory that they have carved into chunks, without symbols.
#pragma once

#include "heap/glibc_format.h"

// A run of chunks.
struct glibc_segment {
	uint64_t start;  // of the first chunk
	uint64_t end;    // of the last
	uint64_t top_at; // where the arena keeps the address of its unused end
	bool is_main;
};

struct glibc_arenas {
	GArray *segments;         // struct glibc_segment, by address
	GArray *fast_bins;        // uint64_t: where each arena has them
	GArray *scattered;        // struct glibc_scattered
	uint64_t mapped_bytes_at; // glibc's own total of the mapped blocks; 0 if it was not found
	bool is_found;
};

// A main arena that could not use brk. It keeps no list of what it has mapped instead.
struct glibc_scattered {
	uint64_t top_at;
	uint64_t bytes;
};

// Fails if an arena is there and does not hold together. Clear the result in any case.
bool glibc_arenas_find(struct glibc_arenas *arenas, const struct memory *memory, GError **error);
void glibc_arenas_clear(struct glibc_arenas *arenas);
void glibc_arenas_sort(struct glibc_arenas *arenas);
