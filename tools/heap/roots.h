// The pointers into the heap from outside it: from globals, stacks, registers and the program's own
// mappings.
#pragma once

#include "heap/block_index.h"
#include "heap/fills.h"

// Fills in the heap's roots, and adds to the fills. Leaves out the ranges in skipped, which are by
// address. Returns false if the deadline, a g_get_monotonic_time(), came first.
bool roots_find(struct heap *heap, const struct memory *memory, const struct block_index *index,
                const GArray *skipped, gint64 deadline, struct fills *fills);
