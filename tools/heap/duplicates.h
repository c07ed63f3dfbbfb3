// Blocks with the same contents as one at a lower address. A 64-bit hash stands for the contents.
#pragma once

#include "heap/heap.h"

// Sets the blocks' flags and the groups' counts, and frees the hashes. Blocks of nothing but zeros
// are spare, and no copies. Meanwhile another thread may read anything else in the heap.
void duplicates_find(struct heap *heap);
