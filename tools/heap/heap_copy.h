// A copy of the pages that hold a heap's blocks. With many groups, it takes a fraction of the time
// that summing them up does, so the program can go on sooner.
#pragma once

#include "heap/heap.h"

// It has no mappings and no threads, and no pages yet.
struct memory *heap_copy_new(void);
// Puts the heap's pages in place of any that it had, which saves fresh memory. False if they are
// too many to be worth it, or were not all read by the deadline.
bool heap_copy_fill(struct memory *copy_memory, const struct heap *heap,
                    const struct memory *memory, gint64 deadline);
