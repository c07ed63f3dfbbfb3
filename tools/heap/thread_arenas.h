// The heaps of glibc's thread arenas, and the free end of each arena, which malloc_trim leaves
// alone.
#pragma once

#include "heap/roots.h"

// Adds a struct address_range for each heap in the mapping, and one, perhaps empty, for each end.
void thread_arenas_find(const struct block_index *index, const struct memory *memory,
                        const struct mapping *mapping, GArray *heaps, GArray *tops);
