// From the walker's kept stack to a node of its tree.
//
// Direct recursion is kept once. In a large tree, and far down a deep stack, paths are also folded:
// all that have the same set of return addresses, and end in the same one, share the node of the
// first. So a node has exactly the calls of each stack that it names, and each of its frames does
// call the next; only their order and number may differ. The set cannot be one of functions, as
// each return address may lie in other inlined ones.
#pragma once

#include "agent/stack/walk.h"

// So many innermost frames are always exact, as they decide the site.
#define UNFOLDED_FRAMES 4
#define MAX_EXACT_DEPTH 2048

bool naming_init(struct walker *walker);
struct stack_name *naming_find(struct walker *walker, uint64_t variant);
