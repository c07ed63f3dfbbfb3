// Freed chunks in thread caches and fast bins still look as if they were in use. Only the lists
// tell them apart.
#pragma once

#include "heap/glibc_arenas.h"
#include "heap/heap.h"

#define THREAD_CACHE_USABLE_BYTES 648
#define WIDE_THREAD_CACHE_USABLE_BYTES 760 // from 2.42 on

// A block whose first word may be a link. A fast bin can hold millions, which are then followed
// without reading the process again.
struct glibc_link {
	uint64_t next; // revealed
	uint32_t block;
} __attribute__((packed));

// Takes each such block out of the heap, and the thread caches themselves. The links
// are in the order of their blocks. Returns how many lists did not end as they should.
uint32_t glibc_caches_strike(struct heap *heap, const struct memory *memory,
                             const struct glibc_arenas *arenas, const GArray *links);
