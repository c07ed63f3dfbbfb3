// Every case of allocating and freeing: a thread's first, sampled and wide blocks, watched cells.
#include "agent/ledger/record_slow.h"

#include "agent/ledger/attribution.h"
#include "agent/ledger/claim.h"
#include "agent/ledger/gauge.h"
#include "agent/ledger/reading.h"
#include "agent/ledger/record_quick.h"
#include "agent/ledger/sampler.h"
#include "agent/stack/modules.h"
#include "agent/system/kernel.h"

// The reader of a busy block may have been lost in a fork, or be the thread that a signal stopped.
#define MAX_BUSY_YIELDS 10000

// Counts a block in or out of one of the ledger's own buckets, and of the heap's total.
static void count_change(struct ledger *ledger, uint32_t id, struct block block, int allocated,
                         int live)
{
	bool alone = __libc_single_threaded;
	// A sample never belongs to the peak that came before it.
	uint32_t epoch = live < 0 || sampler_mean_bytes
	                         ? peak_epoch_before_free(capture.header, alone)
	                         : peak_epoch();
	bucket_count(ledger, id, block, epoch, allocated, live);
	if (!sampler_mean_bytes)
		peak_add(capture.header, &ledger->balance,
		         live * (int64_t)allocator_footprint(block.usable, block.traits),
		         live * (int64_t)block.requested, live > 0, alone);
}

// After recording has stopped, malloc_size must still know the block.
static COLD void mark_uncounted(const void *address)
{
	bool out_of_memory = capture.header->flags & RAW_LOST_MEMORY;
	uint32_t *cell = out_of_memory ? shadow_find(address) : shadow_claim(address);
	if (cell)
		shadow_set(cell, address, UNCOUNTED_ID);
}

static NOINLINE void count_any_block(struct ledger *ledger, const void *address, struct block block,
                                     uint32_t id)
{
	uint32_t *cell = shadow_claim(address);
	if (!cell || !id) {
		mark_uncounted(address);
		return;
	}
	if (bucket_is_wide(capture_record(id)))
		shadow_store_sizes(address, block.requested, block.usable);
	shadow_set(cell, address, id);
	count_change(ledger, id, block, 1, 1);
}

void *record_look_and_leave(void *address, struct ledger *ledger)
{
	timeline_look(ledger);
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
	traits |= claim_traits(caller->pc, caller->sp);
	struct block block = {0, traits, requested, allocator_measure(address, requested, traits)};
	if (!allocator.is_glibc || unlikely(block.usable >= SMALL_PAGE_BYTES / 2))
		block.traits |= allocator_inspect(address, requested, block.usable, traits);
	uint32_t id = attribute_block(ledger, block, caller, first_guess);
	if (sampler_mean_bytes || ledger->history.noting_late_changes || !id ||
	    bucket_is_wide(capture_record(id)) ||
	    !quick_count_in(ledger, address, requested,
	                    allocator_footprint(block.usable, block.traits), id,
	                    (struct setting){.alone = __libc_single_threaded}))
		count_any_block(ledger, address, block, id);
	if (timeline_is_due(ledger))
		return record_look_and_leave(address, ledger);
	ledger_leave(ledger);
	return address;
}

void *record_allocation_slow(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                             uintptr_t sp, uintptr_t fp)
{
	if (sampler_mean_bytes && !sampler_picks(requested))
		return gauge_add(address);
	record_block(address, requested, traits, &(struct registers){pc, sp, fp}, 0);
	if (sampler_mean_bytes) {
		const uint32_t *cell = shadow_live_cell(gauge_add(address));
		gauge_count_sample(address, cell ? *cell >> CELL_ID_SHIFT : 0, 1);
	}
	return address;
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

// Returns whether the timeline needs a look after the free.
static bool before_free(const struct ledger *ledger, const void *address, uint32_t id)
{
	struct block block = block_describe(address, id);
	int64_t footprint = (int64_t)allocator_footprint(block.usable, block.traits);
	if (!timeline_before_fall(ledger, footprint))
		return false;
	reading_before_free(ledger, footprint);
	return true;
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
	uint32_t id = value >> CELL_ID_SHIFT;
	bool is_look_due = ledger && id > UNCOUNTED_ID && before_free(ledger, address, id);
	if (value)
		shadow_clear(cell, address);
	if (!ledger)
		return value;
	if (id > UNCOUNTED_ID && (id = bucket_own(ledger, id))) {
		count_change(ledger, id, block_describe(address, id), 0, -1);
		gauge_count_sample(address, id, -1);
		if (is_short_lived(address, may_be_short_lived))
			bucket_count_short_lived(ledger, id);
	}
	if (is_look_due)
		timeline_look(ledger);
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
		count_change(ledger, id, block, 0, 1);
	gauge_count_sample(address, id, 1);
	ledger_leave(ledger);
}

void record_first_size_query(uint32_t id)
{
	// Entering moves a forked child to its own file.
	struct ledger *ledger = ledger_enter(false);
	if (!ledger)
		return;
	if (id >= capture.inherited_ids || (id = bucket_own(ledger, id)))
		__atomic_or_fetch(&((struct raw_key *)capture_record(id))->traits, RAW_TRAIT_ASKED,
		                  __ATOMIC_RELAXED);
	ledger_leave(ledger);
}
