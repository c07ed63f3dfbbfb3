// Every case of allocating and freeing: a thread's first, sampled and wide blocks, watched cells.
#include "agent/ledger/record_slow.h"

#include "agent/ledger/peak.h"
#include "agent/ledger/sampler.h"
#include "agent/ledger/timeline.h"
#include "agent/stack/modules.h"
#include "agent/system/allocator.h"
#include "agent/system/kernel.h"

// The reader of a busy block may have been lost in a fork, or be the thread that a signal stopped.
#define MAX_BUSY_YIELDS 10000

struct weight block_weight(struct block block)
{
	struct weight weight = {allocator_footprint(block.usable), block.requested};
	if (!sampler_mean_bytes)
		return weight;
	return (struct weight){sampler_scale(weight.footprint_bytes, block.requested),
	                       sampler_scale(weight.requested_bytes, block.requested)};
}

static void count_in(struct ledger *ledger, uint32_t id, struct block block, int allocated)
{
	bucket_count(ledger, id, block, peak_epoch(), allocated, 1);
	struct weight weight = block_weight(block);
	peak_add(&ledger->balance, weight.footprint_bytes, weight.requested_bytes, true);
}

// After recording has stopped, malloc_size must still know the block.
static COLD void mark_uncounted(const void *address)
{
	bool out_of_memory = capture.header->flags & RAW_LOST_MEMORY;
	uint32_t *cell = out_of_memory ? shadow_find(address) : shadow_claim(address);
	if (cell)
		shadow_set(cell, address, UNCOUNTED_ID);
}

void record_block_slow(struct ledger *ledger, const void *address, struct block block)
{
	uint32_t *cell = shadow_claim(address), id = bucket_for_block(ledger, block);
	if (!cell || !id) {
		mark_uncounted(address);
		return;
	}
	if (bucket_is_wide(capture_record(id)))
		shadow_store_sizes(address, block.requested, block.usable);
	shadow_set(cell, address, id);
	count_in(ledger, id, block, 1);
}

void *record_allocation_slow(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                             uintptr_t sp, uintptr_t fp)
{
	if (sampler_mean_bytes && !sampler_picks(requested))
		return address;
	struct ledger *ledger = ledger_enter(true);
	if (!ledger) {
		mark_uncounted(address);
		return address;
	}
	uint32_t node = walker_walk(&ledger->walker, pc, sp, fp, requested)->node;
	record_block_slow(
	        ledger, address,
	        (struct block){node, traits, requested, allocator_measure(address, requested)});
	timeline_tick(ledger);
	ledger_leave(ledger);
	return address;
}

// Returns the cell without its marks, which no other thread will change any more.
static COLD uint32_t unwatch_slow(const void *address, uint32_t *cell)
{
	for (int yields = 0;; yields++) {
		uint32_t value = load_acquire(cell);
		if (!cell_is_block(value))
			return 0;
		if (value & CELL_BUSY && yields < MAX_BUSY_YIELDS) {
			kernel(sched_yield);
		} else if (cell_replace(cell, value, value & ~CELL_MARKS)) {
			uint32_t id = value >> CELL_ID_SHIFT;
			if (id == UNCOUNTED_ID ||
			    !(block_describe(address, id).traits & RAW_TRAIT_CLASS_MASK))
				module_forget(address);
			return value & ~CELL_MARKS;
		}
	}
}

uint32_t record_free_slow(const void *address, bool short_lived, uint32_t *cell)
{
	// A forked child counts its inheritance from the cells, so the ledger comes first.
	struct ledger *ledger = ledger_enter(false);
	uint32_t value = load_relaxed(cell);
	if (value & CELL_MARKS)
		value = unwatch_slow(address, cell);
	if (value)
		shadow_clear(cell, address);
	if (!ledger)
		return value;
	uint32_t id = value >> CELL_ID_SHIFT;
	if (id > UNCOUNTED_ID && (id = bucket_own(ledger, id))) {
		struct block block = block_describe(address, id);
		bucket_count(ledger, id, block, peak_epoch_before_free(), 0, -1);
		if (short_lived)
			bucket_count_short_lived(ledger, id);
		struct weight weight = block_weight(block);
		peak_add(&ledger->balance, -weight.footprint_bytes, -weight.requested_bytes, false);
	}
	ledger_leave(ledger);
	return value;
}

COLD void record_undo_free(const void *address, uint32_t cell_value)
{
	uint32_t id = cell_value >> CELL_ID_SHIFT;
	struct ledger *ledger = id > UNCOUNTED_ID ? ledger_enter(false) : NULL;
	shadow_set(shadow_find(address), address, id);
	if (!ledger)
		return;
	struct block block = block_describe(address, id);
	if ((id = bucket_own(ledger, id)))
		count_in(ledger, id, block, 0);
	ledger_leave(ledger);
}

void record_size_query(const uint32_t *cell)
{
	uint32_t id = load_relaxed(cell) >> CELL_ID_SHIFT;
	if (id <= UNCOUNTED_ID ||
	    ((const struct raw_key *)capture_record(id))->traits & RAW_TRAIT_ASKED)
		return;
	// Entering moves a forked child to its own file.
	struct ledger *ledger = ledger_enter(false);
	if (!ledger)
		return;
	__atomic_or_fetch(&((struct raw_key *)capture_record(id))->traits, RAW_TRAIT_ASKED,
	                  __ATOMIC_RELAXED);
	ledger_leave(ledger);
}
