#include "agent/stack/naming.h"

#include "agent/system/recording.h"

#define NO_NODE UINT32_MAX
// The paths outside a new stack that are likely to be looked up.
#define PREFETCHED_PATHS 3

bool naming_init(struct walker *walker)
{
	walker->nodes.kind = RAW_CHUNK_NODES;
	return name_cache_init(&walker->paths) && stack_table_grow(&walker->stacks);
}

ALWAYS_INLINE uint32_t last_exact_depth(const struct walker *walker)
{
	return naming_folds_all(walker) ? 0 : MAX_EXACT_DEPTH;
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

// A look-up would miss the processor's cache, so the capture may get a node twice. The viewer
// merges them.
ALWAYS_INLINE uint32_t add_node(struct walker *walker, uint32_t parent,
                                const struct stack_frame *frame)
{
	struct known_frame *known = frame->known;
	if (repeats_caller(frame) || unlikely(known->id == FRAME_HIDDEN))
		return parent;
	if (known->last_parent != parent) {
		struct raw_node node = {parent, known->id};
		known->last_parent = parent;
		known->last_node = capture_append(&walker->nodes, &node, sizeof node);
	}
	return known->last_node;
}

ALWAYS_INLINE bool look_up_node(const struct walker *walker, struct stack_frame *frame)
{
	const struct stack_name *path = name_cache_find(&walker->paths, frame->path_hash);
	frame->node = path ? path->id : NO_NODE;
	return path;
}

// Goes outwards to a path that is known, and back in.
ALWAYS_INLINE uint32_t find_node(struct walker *walker, struct stack_frame *inner)
{
	struct stack_frame *frame = inner;
	while (frame->node == NO_NODE && !look_up_node(walker, frame))
		frame--;
	while (frame++ != inner) {
		// A cycle that adds no call to the set leads back to a path that was just added.
		if (look_up_node(walker, frame))
			continue;
		if (unlikely(!walker->has_folded &&
		             frame > walker->kept + last_exact_depth(walker))) {
			walker->has_folded = true;
			capture_set_flags(RAW_CYCLES_FOLDED | RAW_FOLDS_KEEP_CALLS);
		}
		frame->node = add_node(walker, frame[-1].node, frame);
		name_cache_add(&walker->paths,
		               (struct stack_name){.hash = frame->path_hash, .id = frame->node});
		walker->path_count++;
	}
	return inner->node;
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
	return stack_table_visit(&walker->stacks, hash_word(hash + variant + 1));
}

uint32_t naming_add_node(struct walker *walker)
{
	uint32_t depth = last_foldable_depth(walker);
	struct stack_frame *frame = &walker->kept[depth];
	for (uint32_t back = 1; back < PREFETCHED_PATHS && back < depth; back++)
		__builtin_prefetch(name_cache_pair(&walker->paths, (frame - back)->path_hash));
	uint32_t node = find_node(walker, frame);
	while (frame++ != &walker->kept[walker->depth])
		node = add_node(walker, node, frame);
	return node;
}
