// A copy of the pages that hold a heap's blocks. It takes a fraction of the time that summing them
// up does, so the program can go on sooner.
#pragma once

#include "heap/heap.h"

// Reads as the memory did, but has no other pages, no mappings and no threads. NULL if the pages
// are more than that many bytes, or were not all read by the deadline.
struct memory *heap_copy_new(const struct heap *heap, const struct memory *memory,
                             uint64_t max_bytes, gint64 deadline);
