// A long list that lies scattered, as that of a large hash table does, leaves a pass nothing to
// look ahead at: each step waits for memory twice. Once a pass has met one, it gets a table of the
// block that comes some steps after each. That is only a hint, and changes no result.
#pragma once

#include "heap/lookahead.h"

#define CHAIN_DOUBLINGS 4
#define CHAIN_STEPS (1 << CHAIN_DOUBLINGS)
// The table is worked out for all blocks, so it waits for steps through this part of them.
#define CHAIN_PATIENCE_PART 64
#define CHAIN_LEAST_STEPS 16384

// Starts as zeros.
struct chain {
	uint32_t *ahead; // for the owner to free; or NULL
	uint32_t steps;
	uint32_t coming[CHAIN_STEPS];
};

uint32_t *chain_find_ahead(const struct heap *heap);

// For a pass that has gone from one block to the next, and knows of no others to visit.
LOOKAHEAD_FUNCTION void chain_step(struct chain *chain, const struct heap *heap,
                                   const uint32_t *values, uint32_t from, uint32_t block)
{
	if (lookahead_is_near(from, block))
		return;
	uint32_t step = chain->steps++;
	if (!chain->ahead && step < CHAIN_LEAST_STEPS + heap->block_count / CHAIN_PATIENCE_PART)
		return;
	chain->ahead = chain->ahead ?: chain_find_ahead(heap);
	uint32_t last = chain->coming[step % CHAIN_STEPS] = chain->ahead[block];
	__builtin_prefetch(&chain->ahead[last]);
	lookahead_block(heap, values, last);
	uint32_t nearer = chain->coming[(step - CHAIN_STEPS / 3) % CHAIN_STEPS];
	__builtin_prefetch(&heap->edges[heap->first_edges[nearer]]);
	lookahead_targets(heap, values, chain->coming[(step - 2 * CHAIN_STEPS / 3) % CHAIN_STEPS]);
}
