#include "agent/stack/naming.h"

#define NO_NODE UINT32_MAX

bool naming_init(struct walker *walker)
{
	return tree_init(&walker->tree) && name_cache_init(&walker->paths);
}

// Adds the frames after the outer one, up to the inner one.
ALWAYS_INLINE uint32_t extend(struct tree *tree, uint32_t node, const struct stack_frame *outer,
                              const struct stack_frame *inner)
{
	while (outer++ != inner)
		if (outer->known != outer[-1].known)
			node = tree_child(tree, node, outer->known);
	return node;
}

static COLD void cut_section_slow(struct walker *walker, uint32_t depth)
{
	struct stack_frame *frame = &walker->kept[depth];
	const struct stack_frame *outer = &walker->kept[section_start(depth)];
	frame->node = extend(&walker->tree, tree_child(&walker->tree, RAW_ROOT_CUT, outer->known),
	                     outer, frame);
	frame->path_hash = hash_word(frame->node);
}

// The depth of the first call of that frame's function, within its section.
ALWAYS_INLINE uint32_t first_call(struct walker *walker, const struct stack_frame *kept,
                                  uint32_t depth)
{
	uintptr_t function = kept[depth].function;
	uint32_t *first = &walker->first_depths[hash_word(function) >> (64 - WALKER_FUNCTION_BITS)];
	if (*first >= depth || kept[*first].function != function ||
	    unlikely(*first <= (depth & -SECTION_FRAMES) || kept[depth].known->id == FRAME_HIDDEN))
		*first = depth;
	return *first;
}

// Decides where each new kept frame hangs, down to that depth.
ALWAYS_INLINE void hash_paths(struct walker *walker, uint32_t last_depth, bool folding)
{
	struct stack_frame *kept = walker->kept;
	uint32_t depth = walker->hashed_depth;
	while (depth < last_depth) {
		struct stack_frame *frame = &kept[++depth];
		frame->function = frame->known->function;
		if (frame->known == frame[-1].known) {
			frame->parent_depth = frame[-1].parent_depth;
			frame->path_hash = frame[-1].path_hash;
			frame->node = frame[-1].node;
		} else {
			frame->parent_depth =
			        (folding ? first_call(walker, kept, depth) : depth) - 1;
			frame->path_hash = mix_hash(kept[frame->parent_depth].path_hash,
			                            (uintptr_t)frame->known);
			frame->node = NO_NODE;
		}
		if (unlikely(depth % SECTION_FRAMES == 0))
			cut_section_slow(walker, depth);
	}
	walker->hashed_depth = depth;
}

static uint32_t find_node(struct walker *walker, uint32_t depth)
{
	// The room for stepping is free, and holds the way back in.
	uint32_t count = 0;
	for (; walker->kept[depth].node == NO_NODE; depth = walker->kept[depth].parent_depth)
		walker->stepped[count++].parent_depth = depth;
	uint32_t node = walker->kept[depth].node;
	while (count) {
		struct stack_frame *frame = &walker->kept[walker->stepped[--count].parent_depth];
		node = frame->node = tree_child(&walker->tree, node, frame->known);
	}
	return node;
}

static NOINLINE struct stack_name *add_path(struct walker *walker, uint64_t hash, uint32_t anchor)
{
	uint32_t node = extend(&walker->tree, find_node(walker, anchor), &walker->kept[anchor],
	                       &walker->kept[walker->depth]);
	return name_cache_add(&walker->paths, (struct stack_name){.hash = hash, .node = node});
}

ALWAYS_INLINE uint32_t last_foldable_depth(const struct walker *walker)
{
	uint32_t depth = walker->depth, first = depth & -SECTION_FRAMES;
	while (depth > first && unlikely(walker->kept[depth].known->id == FRAME_HIDDEN))
		depth--;
	return depth - first > UNFOLDED_FRAMES ? depth - UNFOLDED_FRAMES : first;
}

struct stack_name *naming_find(struct walker *walker, uint64_t variant)
{
	bool folding = tree_folds_cycles(&walker->tree);
	uint32_t anchor = folding ? last_foldable_depth(walker) : walker->depth;
	hash_paths(walker, anchor, folding);
	const struct stack_frame *frame = &walker->kept[anchor];
	uint64_t hash = frame->path_hash;
	while (frame++ != &walker->kept[walker->depth])
		if (frame->known != frame[-1].known)
			hash = mix_hash(hash, (uintptr_t)frame->known);
	hash = hash_word(hash + variant + 1);
	hash ^= hash >> 32; // for hash_place
	return name_cache_find(&walker->paths, hash) ?: add_path(walker, hash, anchor);
}
