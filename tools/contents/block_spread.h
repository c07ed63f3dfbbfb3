// Gives kinds to blocks along the pointers to them: a type where debug info declares one that fits,
// starting from globals and from objects that know their class; otherwise the place of the pointer.
#pragma once

#include "contents/block_kinds.h"

// The heap's links have been read, and each group's source is its kind. Returns that of each block.
uint32_t *block_spread_kinds(struct block_kinds *kinds, const struct heap *heap,
                             uint64_t page_bytes);
