// Reads the blocks that a source has listed.
#pragma once

#include "heap/roots.h"

// For a reading that keeps no program waiting.
#define NO_DEADLINE G_MAXINT64

// own_ranges, of struct address_range, are the agent's memory; they get sorted. What is not read
// by the deadline, a g_get_monotonic_time(), is left out.
void heap_read(struct heap *heap, const struct memory *memory, GArray *own_ranges, gint64 deadline);
// Finishes a reading that has left a copy, and leaves that to the caller. Stops if the copy is
// lost.
void heap_read_copy(struct heap *heap);
// Finds only the pointers between the blocks and to them, and keeps the blocks' addresses.
void heap_read_links(struct heap *heap, const struct memory *memory, GArray *own_ranges);
