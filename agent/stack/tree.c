// Most nodes have one child, made right after them. Such a child is the next record, and needs no
// place in the index.
#include "agent/stack/tree.h"

ALWAYS_INLINE uint64_t hash_node(const struct raw_node *node)
{
	return hash_word((uint64_t)node->frame << 32 | node->parent);
}

static uint64_t hash_node_id(uint32_t id)
{
	return hash_node(capture_record(id));
}

ALWAYS_INLINE bool node_matches(uint32_t id, const void *node)
{
	return __builtin_memcmp(capture_record(id), node, sizeof(struct raw_node)) == 0;
}

bool tree_init(struct tree *tree)
{
	tree->appender.kind = RAW_CHUNK_NODES;
	return id_index_grow(&tree->index, hash_node_id);
}

ALWAYS_INLINE uint32_t add_node(struct tree *tree, const struct raw_node *node)
{
	tree->node_count++;
	return tree->newest = capture_append(&tree->appender, node, sizeof *node);
}

ALWAYS_INLINE uint32_t find_or_add(struct tree *tree, struct raw_node node)
{
	uint32_t follower = node.parent + 1;
	if (node.parent > RAW_ROOT_CUT && follower % CHUNK_IDS) {
		if (node.parent == tree->newest)
			return add_node(tree, &node);
		if (node_matches(follower, &node))
			return follower;
	}
	uint64_t hash = hash_node(&node);
	uint32_t *slot = id_index_find(&tree->index, hash, node_matches, &node);
	if (likely(*slot))
		return id_index_id(slot);
	uint32_t id = add_node(tree, &node);
	id_index_add(&tree->index, slot, hash, id, hash_node_id);
	return id;
}

uint32_t tree_look_up_child(struct tree *tree, uint32_t parent, struct known_frame *frame)
{
	frame->last_parent = parent;
	if (unlikely(frame->id == FRAME_HIDDEN))
		return frame->last_node = parent;
	return frame->last_node = find_or_add(tree, (struct raw_node){parent, frame->id});
}
