#include "agent/stack/naming.h"

// Adds the frames after the outer one, up to the inner one.
ALWAYS_INLINE uint32_t extend(struct tree *tree, uint32_t node, const struct stack_frame *outer,
                              const struct stack_frame *inner)
{
	while (outer++ != inner)
		if (outer->known != outer[-1].known)
			node = tree_child(tree, node, outer->known);
	return node;
}

static COLD uint32_t cut_section_slow(struct walker *walker, uint32_t depth)
{
	const struct stack_frame *outer = &walker->kept[section_start(depth)];
	return extend(&walker->tree, tree_child(&walker->tree, RAW_ROOT_CUT, outer->known), outer,
	              &walker->kept[depth]);
}

// The depth of the first call of that frame's function, within its section.
ALWAYS_INLINE uint32_t first_call(struct walker *walker, uint32_t depth)
{
	const struct known_frame *known = walker->kept[depth].known;
	uint32_t *first =
	        &walker->first_depths[hash_word(known->function) >> (64 - WALKER_FUNCTION_BITS)];
	if (*first >= depth || *first <= (depth & -SECTION_FRAMES) || known->id == FRAME_HIDDEN ||
	    walker->kept[*first].known->function != known->function)
		*first = depth;
	return *first;
}

uint32_t naming_find_node(struct walker *walker)
{
	struct stack_frame *kept = walker->kept;
	bool folding = tree_folds_cycles(&walker->tree);
	uint32_t in_section = walker->depth % SECTION_FRAMES;
	uint32_t unfolded = !folding                       ? 0
	                    : in_section < UNFOLDED_FRAMES ? in_section
	                                                   : UNFOLDED_FRAMES;
	uint32_t anchor = walker->depth - unfolded, depth = walker->named_depth;
	while (depth < anchor) {
		struct stack_frame *frame = &kept[++depth];
		if (unlikely(depth % SECTION_FRAMES == 0))
			frame->node = cut_section_slow(walker, depth);
		else if (frame->known == frame[-1].known)
			frame->node = frame[-1].node;
		else
			frame->node = tree_child(
			        &walker->tree,
			        kept[(folding ? first_call(walker, depth) : depth) - 1].node,
			        frame->known);
	}
	walker->named_depth = depth;
	return extend(&walker->tree, kept[anchor].node, &kept[anchor], &kept[walker->depth]);
}
