#include "agent/stack/naming.h"

bool naming_init(struct walker *walker)
{
	return tree_init(&walker->tree) && name_cache_init(&walker->paths);
}

ALWAYS_INLINE uint32_t last_exact_depth(const struct walker *walker)
{
	return tree_is_large(&walker->tree) ? 0 : MAX_EXACT_DEPTH;
}

ALWAYS_INLINE bool repeats_caller(const struct stack_frame *frame)
{
	return frame->known == frame[-1].known;
}

// Gives each new kept frame its hashes, down to that depth.
ALWAYS_INLINE void hash_paths(struct walker *walker, uint32_t last_depth)
{
	struct stack_frame *kept = walker->kept;
	uint32_t depth = walker->hashed_depth, exact_depth = last_exact_depth(walker);
	while (depth < last_depth) {
		struct stack_frame *frame = &kept[++depth];
		struct known_frame *known = frame->known;
		frame->set_hash = frame[-1].set_hash;
		if (known->first_depth >= depth || kept[known->first_depth].known != known) {
			known->first_depth = depth;
			frame->set_hash += known->hash;
		}
		uint64_t outside = depth > exact_depth ? frame->set_hash : frame[-1].path_hash;
		frame->path_hash = repeats_caller(frame) ? frame[-1].path_hash
		                                         : mix_hash(outside, known->hash);
		frame->node = NO_NODE;
	}
	walker->hashed_depth = depth;
}

ALWAYS_INLINE uint32_t child_node(struct walker *walker, uint32_t parent,
                                  const struct stack_frame *frame)
{
	return repeats_caller(frame) ? parent : tree_child(&walker->tree, parent, frame->known);
}

ALWAYS_INLINE bool is_folded(const struct stack_frame *frame, const struct stack_frame *last_exact)
{
	return frame > last_exact && !repeats_caller(frame);
}

// Goes outwards to a frame whose node is known, and back in.
static uint32_t find_node(struct walker *walker, struct stack_frame *inner)
{
	const struct stack_frame *last_exact = walker->kept + last_exact_depth(walker);
	struct stack_frame *frame = inner;
	for (; frame->node == NO_NODE; frame--)
		if (is_folded(frame, last_exact) &&
		    (frame->node = folded_paths_find(&walker->folded, frame->path_hash)) != NO_NODE)
			break;
	while (frame++ != inner) {
		bool folded = is_folded(frame, last_exact);
		// A cycle that adds no call to the set leads back to a path that was just added.
		if (folded && frame->set_hash == frame[-1].set_hash &&
		    (frame->node = folded_paths_find(&walker->folded, frame->path_hash)) != NO_NODE)
			continue;
		frame->node = child_node(walker, frame[-1].node, frame);
		if (folded && !walker->folded.count)
			capture_set_flags(RAW_CYCLES_FOLDED);
		if (folded)
			folded_paths_add(&walker->folded, frame->path_hash, frame->node);
	}
	return inner->node;
}

static NOINLINE struct stack_name *add_path(struct walker *walker, uint64_t hash,
                                            struct stack_frame *frame)
{
	uint32_t node = find_node(walker, frame);
	while (frame++ != &walker->kept[walker->depth])
		node = child_node(walker, node, frame);
	return name_cache_add(&walker->paths, (struct stack_name){.hash = hash, .node = node});
}

// That of the outermost of the unfolded frames, in which a folded path ends.
ALWAYS_INLINE uint32_t last_foldable_depth(const struct walker *walker)
{
	uint32_t depth = walker->depth;
	while (depth && unlikely(walker->kept[depth].known->id == FRAME_HIDDEN))
		depth--;
	return depth >= UNFOLDED_FRAMES ? depth + 1 - UNFOLDED_FRAMES : 0;
}

struct stack_name *naming_find(struct walker *walker, uint64_t variant)
{
	uint32_t depth = last_foldable_depth(walker);
	hash_paths(walker, depth);
	struct stack_frame *outer = &walker->kept[depth];
	uint64_t hash = outer->path_hash;
	for (const struct stack_frame *frame = outer; frame++ != &walker->kept[walker->depth];)
		if (!repeats_caller(frame))
			hash = mix_hash(hash, frame->known->hash);
	hash = hash_word(hash + variant + 1);
	hash ^= hash >> 32; // for hash_place
	return name_cache_find(&walker->paths, hash) ?: add_path(walker, hash, outer);
}
