// From the walker's kept stack to its name. A path is a stack's frames from the outermost up to
// some other; the capture holds it as a chain of nodes.
//
// Direct recursion is kept once. Once there are very many paths, and far down a deep stack, paths
// are also folded: all that have the same set of return addresses, and end in the same one, count
// as one. So a node has exactly the calls of each stack that it names, and each of its frames does
// call the next; only their order and number may differ. A set of functions would not do, as each
// return address may lie in other inlined ones.
#pragma once

#include "agent/stack/walker.h"

// So many innermost frames are always exact, as they decide the site.
#define UNFOLDED_FRAMES 4
#define MAX_EXACT_DEPTH 2048
// Interpreters and compilers recurse along ever new paths.
#define MAX_EXACT_PATHS 65536

bool naming_init(struct walker *walker);
struct stack_name *naming_find(struct walker *walker, uint64_t variant);
// Puts the kept stack into the capture, for a name that is new.
uint32_t naming_add_node(struct walker *walker);

ALWAYS_INLINE bool naming_folds_all(const struct walker *walker)
{
	return walker->path_count >= MAX_EXACT_PATHS;
}
