#include "agent/stack/naming.h"

#define NO_NODE UINT32_MAX
#define FIRST_PATH_BITS 8
#define MAX_PATH_BITS 16

static size_t path_bytes(uint32_t shift)
{
	return sizeof(struct known_path) << (64 - shift);
}

static COLD bool resize_paths(struct walker *walker, uint32_t shift)
{
	struct known_path *paths = pages_map_table(path_bytes(shift));
	if (!paths)
		return false;
	for (size_t index = 0; walker->paths && index <= UINT64_MAX >> walker->path_shift; index++)
		if (walker->paths[index].hash)
			paths[walker->paths[index].hash >> shift] = walker->paths[index];
	if (walker->paths)
		pages_unmap_table(walker->paths, path_bytes(walker->path_shift));
	walker->paths = paths;
	walker->path_shift = shift;
	return true;
}

bool naming_init(struct walker *walker)
{
	return tree_init(&walker->tree) && resize_paths(walker, 64 - FIRST_PATH_BITS);
}

struct stack_name *naming_of_lost_stack(struct walker *walker)
{
	walker->paths[0] = (struct known_path){.name.node = RAW_ROOT_CUT};
	return &walker->paths[0].name;
}

ALWAYS_INLINE uint64_t extend_hash(uint64_t hash, const struct known_frame *known)
{
	return hash_word((hash << 29 | hash >> 35) ^ (uintptr_t)known);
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

// Decides where each new kept frame hangs, down to that depth.
ALWAYS_INLINE void hash_paths(struct walker *walker, uint32_t last_depth, bool folding)
{
	struct stack_frame *kept = walker->kept;
	uint32_t depth = walker->hashed_depth;
	while (depth < last_depth) {
		struct stack_frame *frame = &kept[++depth];
		if (frame->known == frame[-1].known) {
			frame->parent_depth = frame[-1].parent_depth;
			frame->path_hash = frame[-1].path_hash;
			frame->node = frame[-1].node;
		} else {
			frame->parent_depth = (folding ? first_call(walker, depth) : depth) - 1;
			frame->path_hash =
			        extend_hash(kept[frame->parent_depth].path_hash, frame->known);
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
	if (walker->path_shift > 64 - MAX_PATH_BITS &&
	    ++walker->path_misses > UINT64_MAX >> walker->path_shift >> 1)
		resize_paths(walker, walker->path_shift - 1);
	struct known_path *path = &walker->paths[hash >> walker->path_shift];
	*path = (struct known_path){hash, {.node = node}};
	return &path->name;
}

struct stack_name *naming_find(struct walker *walker, size_t requested)
{
	bool folding = tree_folds_cycles(&walker->tree);
	uint32_t in_section = walker->depth % SECTION_FRAMES;
	uint32_t unfolded = !folding                       ? 0
	                    : in_section < UNFOLDED_FRAMES ? in_section
	                                                   : UNFOLDED_FRAMES;
	uint32_t anchor = walker->depth - unfolded;
	hash_paths(walker, anchor, folding);
	const struct stack_frame *frame = &walker->kept[anchor];
	uint64_t hash = frame->path_hash;
	while (frame++ != &walker->kept[walker->depth])
		if (frame->known != frame[-1].known)
			hash = extend_hash(hash, frame->known);
	hash = hash_word(hash + requested + 1);
	struct known_path *path = &walker->paths[hash >> walker->path_shift];
	return likely(path->hash == hash) ? &path->name : add_path(walker, hash, anchor);
}
