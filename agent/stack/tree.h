// One thread's calling-context tree, which names each stack with one integer.
#pragma once

#include "agent/stack/frames.h"
#include "agent/system/id_index.h"

// Interpreters and compilers recurse along ever new paths. Past this many nodes, paths are folded.
#define TREE_EXACT_NODES 65536

struct tree {
	struct id_index index;
	struct appender appender;
	uint32_t newest;
	uint32_t node_count;
};

bool tree_init(struct tree *tree);
uint32_t tree_look_up_child(struct tree *tree, uint32_t parent, struct known_frame *frame);

ALWAYS_INLINE bool tree_is_large(const struct tree *tree)
{
	return tree->node_count >= TREE_EXACT_NODES;
}

ALWAYS_INLINE uint32_t tree_child(struct tree *tree, uint32_t parent, struct known_frame *frame)
{
	return likely(frame->last_parent == parent) ? frame->last_node
	                                            : tree_look_up_child(tree, parent, frame);
}
