// The hot path: an exact count, by a thread in its own ledger, in a narrow bucket that exists.
#include "agent/ledger/peak.h"
#include "agent/ledger/record_slow.h"
#include "agent/ledger/sampler.h"
#include "agent/ledger/timeline.h"
#include "agent/system/allocator.h"

// Returns false, having changed nothing, if the block is not for the hot path.
ALWAYS_INLINE bool count_in(struct ledger *ledger, const void *address, struct block block,
                            struct stack_name *name)
{
	uint32_t *cell = shadow_find(address);
	if (unlikely(!cell || block.usable > NARROW_MAX_BYTES))
		return false;
	struct raw_key key = narrow_key(&block);
	uint32_t id = name->bucket_hint;
	if (!id || !bucket_matches(id, &key))
		id = name->bucket_hint = id_index_id(bucket_slot(ledger, key));
	struct raw_bucket *bucket = capture_record(id);
	if (unlikely(!id || bucket->allocated == UINT32_MAX))
		return false;
	*cell = cell_make(address, id);
	bucket->allocated++;
	bucket_add_live(bucket, peak_epoch(), 1);
	peak_add(&ledger->balance, allocator_footprint(block.usable), block.requested, true);
	return true;
}

void *record_allocation(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                        uintptr_t sp, uintptr_t fp)
{
	struct ledger *ledger = sampler_mean_bytes ? NULL : ledger_enter_own();
	if (unlikely(!ledger))
		return record_allocation_slow(address, requested, traits, pc, sp, fp);
	struct known_stack *stack =
	        recall_find(&ledger->walker.recall, (struct registers){pc, sp, fp});
	struct stack_name *name =
	        likely(stack) ? &stack->name : walker_walk(&ledger->walker, pc, sp, fp, requested);
	struct block block = {name->node, traits, requested, allocator_measure(address, requested)};
	if (unlikely(!count_in(ledger, address, block, name)))
		record_block_slow(ledger, address, block);
	timeline_tick(ledger);
	ledger_leave_own(ledger);
	return address;
}

ALWAYS_INLINE bool count_out(struct ledger *ledger, uint32_t *cell, uint32_t value,
                             bool short_lived)
{
	uint32_t id = bucket_own_at_hand(ledger, value >> CELL_ID_SHIFT);
	struct raw_bucket *bucket = capture_record(id);
	if (unlikely(!id || bucket_is_wide(bucket) || bucket->short_lived == UINT32_MAX))
		return false;
	*cell = 0;
	bucket->short_lived += short_lived;
	bucket_add_live(bucket, peak_epoch_before_free(), -1);
	struct block block = narrow_block(&bucket->key);
	peak_add(&ledger->balance, -allocator_footprint(block.usable), -block.requested, false);
	return true;
}

uint32_t record_free(const void *address, bool short_lived)
{
	uint32_t *cell = shadow_find(address), value = likely(cell) ? load_relaxed(cell) : 0;
	if (unlikely(!value))
		return 0;
	struct ledger *ledger =
	        value & CELL_MARKS || sampler_mean_bytes ? NULL : ledger_enter_own();
	if (likely(ledger)) {
		bool counted = count_out(ledger, cell, value, short_lived);
		ledger_leave_own(ledger);
		if (likely(counted))
			return value;
	}
	return record_free_slow(address, short_lived, cell);
}
