// From the walker's kept stack to a node of its tree.
//
// Direct recursion is kept once. In a large tree, a function that is already on the stack takes
// the place of its first call, and what lay between is left out; that bounds the tree. The
// innermost frames are never folded so, as they decide the site.
//
// A visit to a large tree misses the cache at every frame, so a stack is first looked up by a
// 64-bit hash of its path.
#pragma once

#include "agent/stack/walk.h"

#define UNFOLDED_FRAMES 4

bool naming_init(struct walker *walker);
struct stack_name *naming_find(struct walker *walker, uint64_t variant);
