// Every case of allocating and freeing: a thread's first, sampled and wide blocks, watched cells.
#include "agent/ledger/record_slow.h"

#include "agent/ledger/record_quick.h"
#include "agent/ledger/sampler.h"
#include "agent/stack/modules.h"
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
	peak_add(capture.header, &ledger->balance, weight.footprint_bytes, weight.requested_bytes,
	         true, __libc_single_threaded);
}

// After recording has stopped, malloc_size must still know the block.
static COLD void mark_uncounted(const void *address)
{
	bool out_of_memory = capture.header->flags & RAW_LOST_MEMORY;
	uint32_t *cell = out_of_memory ? shadow_find(address) : shadow_claim(address);
	if (cell)
		shadow_set(cell, address, UNCOUNTED_ID);
}

static NOINLINE void count_any_block(struct ledger *ledger, const void *address, size_t requested,
                                     size_t usable, uint32_t id)
{
	uint32_t *cell = shadow_claim(address);
	if (!cell || !id) {
		mark_uncounted(address);
		return;
	}
	if (bucket_is_wide(capture_record(id)))
		shadow_store_sizes(address, requested, usable);
	shadow_set(cell, address, id);
	count_in(ledger, id, (struct block){.requested = requested, .usable = usable}, 1);
}

void *record_tick_and_leave(void *address, struct ledger *ledger)
{
	timeline_tick(ledger);
	ledger_leave(ledger);
	return address;
}

ALWAYS_INLINE void *record_block(void *address, size_t requested, uint32_t traits,
                                 const struct registers *caller, int first_guess)
{
	struct ledger *ledger = ledger_enter(true);
	if (!ledger) {
		mark_uncounted(address);
		return address;
	}
	struct block block = {0, traits, requested, allocator_measure(address, requested)};
	uint32_t id = attribute_block(ledger, block, caller, first_guess);
	if (sampler_mean_bytes || !id || bucket_is_wide(capture_record(id)) ||
	    !quick_count_in(ledger, address, requested, allocator_footprint(block.usable), id,
	                    (struct setting){.alone = __libc_single_threaded}))
		count_any_block(ledger, address, requested, block.usable, id);
	if (timeline_is_due(ledger))
		return record_tick_and_leave(address, ledger);
	ledger_leave(ledger);
	return address;
}

void *record_allocation_slow(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                             uintptr_t sp, uintptr_t fp)
{
	if (sampler_mean_bytes && !sampler_picks(requested))
		return address;
	return record_block(address, requested, traits, &(struct registers){pc, sp, fp}, 0);
}

void *record_missed_allocation(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                               uintptr_t sp, uintptr_t fp)
{
	return record_block(address, requested, traits, &(struct registers){pc, sp, fp}, 1);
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

uint32_t record_free_slow(const void *address, bool may_be_short_lived)
{
	uint32_t *cell = shadow_find(address);
	if (!cell || !load_relaxed(cell))
		return 0;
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
		bucket_count(ledger, id, block,
		             peak_epoch_before_free(capture.header, __libc_single_threaded), 0, -1);
		if (is_short_lived(address, may_be_short_lived))
			bucket_count_short_lived(ledger, id);
		struct weight weight = block_weight(block);
		peak_add(capture.header, &ledger->balance, -weight.footprint_bytes,
		         -weight.requested_bytes, false, __libc_single_threaded);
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

void record_first_size_query(uint32_t id)
{
	// Entering moves a forked child to its own file.
	struct ledger *ledger = ledger_enter(false);
	if (!ledger)
		return;
	__atomic_or_fetch(&((struct raw_key *)capture_record(id))->traits, RAW_TRAIT_ASKED,
	                  __ATOMIC_RELAXED);
	ledger_leave(ledger);
}
