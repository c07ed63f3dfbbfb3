#include "heap/chain.h"

#include "base/huge_pages.h"
#include "base/side_by_side.h"

#define BLOCKS_AHEAD 48

// One thread's blocks.
struct half {
	const struct heap *heap;
	const uint32_t *before;
	uint32_t *after;
	uint32_t first, end;
};

// The next of a list is the first block of its own size that a block leads to; or else itself.
static void *find_nexts(void *data)
{
	const struct half *half = data;
	const struct heap *heap = half->heap;
	for (uint32_t block = half->first; block < half->end; block++) {
		uint64_t size = heap_group_of(heap, block)->size;
		uint32_t next = block, first = heap->first_edges[block];
		uint32_t end = MIN(heap->first_edges[block + 1], first + LOOKAHEAD_EDGES);
		for (uint32_t i = first; i < end; i++) {
			if (i + BLOCKS_AHEAD < heap->edge_count)
				__builtin_prefetch(
				        &heap->groups_of[heap->edges[i + BLOCKS_AHEAD].target]);
			if (next == block &&
			    heap_group_of(heap, heap->edges[i].target)->size == size)
				next = heap->edges[i].target;
		}
		half->after[block] = next;
	}
	return NULL;
}

static void *double_steps(void *data)
{
	const struct half *half = data;
	const uint32_t *before = half->before;
	for (uint32_t block = half->first; block < half->end; block++) {
		__builtin_prefetch(&before[before[MIN(block + BLOCKS_AHEAD, half->end - 1)]]);
		half->after[block] = before[before[block]];
	}
	return NULL;
}

uint32_t *chain_find_ahead(const struct heap *heap)
{
	uint32_t count = heap->block_count;
	uint32_t *tables[] = {HUGE_RENEW(uint32_t, NULL, count), HUGE_RENEW(uint32_t, NULL, count)};
	for (int pass = 0; pass <= CHAIN_DOUBLINGS; pass++) {
		const uint32_t *before = tables[(pass + 1) % 2];
		side_by_side(pass ? double_steps : find_nexts,
		             &(struct half){heap, before, tables[pass % 2], 0, count / 2},
		             &(struct half){heap, before, tables[pass % 2], count / 2, count});
	}
	g_free(tables[(CHAIN_DOUBLINGS + 1) % 2]);
	return tables[CHAIN_DOUBLINGS % 2];
}
