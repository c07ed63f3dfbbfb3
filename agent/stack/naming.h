// From the walker's kept stack to a node of its tree.
//
// Direct recursion is kept once. In a large tree, a function that is already on the stack takes
// the place of its first call, and what lay between is left out; that bounds the tree. The
// innermost frames are never folded so, as they decide the site.
#pragma once

#include "agent/stack/walk.h"

#define UNFOLDED_FRAMES 4

uint32_t naming_find_node(struct walker *walker);
