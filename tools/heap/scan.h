// Reads the blocks, once, through a small window.
#pragma once

#include "heap/block_index.h"

// Fills in the groups' use, and the heap's flags, hashes, edges and fills. Stops at the deadline,
// which is a g_get_monotonic_time(). Returns whether every block was read.
bool scan_blocks(struct heap *heap, const struct memory *memory, const struct block_index *index,
                 gint64 deadline);
