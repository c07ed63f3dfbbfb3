// A pass that follows pointers goes through the heap's arrays at random. It is some ten times
// faster where it tells the processor what it will need. Each pass has an array of its own, with a
// value for each block.
#pragma once

#include "heap/heap.h"

#define LOOKAHEAD 24
#define LOOKAHEAD_EDGES 4
#define LOOKAHEAD_NEAR_BLOCKS 1024
// gcc drops a call that does nothing but prefetch, unless it has been inlined before.
#define LOOKAHEAD_FUNCTION static inline __attribute__((always_inline))

static inline bool lookahead_is_near(uint32_t block, uint32_t other)
{
	return other - block + LOOKAHEAD_NEAR_BLOCKS < 2 * LOOKAHEAD_NEAR_BLOCKS;
}

LOOKAHEAD_FUNCTION void lookahead_block(const struct heap *heap, const uint32_t *values,
                                        uint32_t block)
{
	__builtin_prefetch(&values[block]);
	__builtin_prefetch(&heap->groups_of[block]);
	__builtin_prefetch(&heap->first_edges[block]);
}

// For a pass that takes the edges in their order, and is at that one.
LOOKAHEAD_FUNCTION void lookahead_edge(const struct heap *heap, const uint32_t *values,
                                       uint32_t edge)
{
	if (edge + LOOKAHEAD < heap->edge_count)
		lookahead_block(heap, values, heap->edges[edge + LOOKAHEAD].target);
}

LOOKAHEAD_FUNCTION void lookahead_targets(const struct heap *heap, const uint32_t *values,
                                          uint32_t block)
{
	uint32_t first = heap->first_edges[block];
	for (uint32_t i = first; i < MIN(heap->first_edges[block + 1], first + LOOKAHEAD_EDGES);
	     i++)
		lookahead_block(heap, values, heap->edges[i].target);
}

// For a pass that will visit so many blocks of a list, from next on, in steps of 1 or -1.
LOOKAHEAD_FUNCTION void lookahead_list(const struct heap *heap, const uint32_t *values,
                                       const uint32_t *next, ptrdiff_t step, size_t count)
{
	if (count <= LOOKAHEAD || lookahead_is_near(*next, next[LOOKAHEAD * step]))
		return;
	lookahead_block(heap, values, next[LOOKAHEAD * step]);
	__builtin_prefetch(&heap->edges[heap->first_edges[next[2 * LOOKAHEAD / 3 * step]]]);
	lookahead_targets(heap, values, next[LOOKAHEAD / 3 * step]);
}
