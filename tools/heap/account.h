// Sorts each resident page of a process: by the blocks on it, or else by the area that it is in.
#pragma once

#include "heap/roots.h"

// Fills in the heap's account and pinned pages, and each group's resident bytes. own_ranges, of
// struct address_range, are left out; they get sorted. Takes no account if the deadline, a
// g_get_monotonic_time(), comes first.
void account_take(struct heap *heap, const struct memory *memory, const struct block_index *index,
                  GArray *own_ranges, gint64 deadline);
