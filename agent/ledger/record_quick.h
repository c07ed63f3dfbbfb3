// The hot path: an exact count, by a thread in its own ledger, in a narrow bucket that exists.
// It is written once, and compiled for each setting so that the usual ones test little.
#pragma once

#include "agent/ledger/buckets.h"
#include "agent/ledger/entry.h"
#include "agent/ledger/peak.h"
#include "agent/system/allocator.h"
#include "agent/system/shadow.h"

// What the caller has made sure of. Never under sampling.
struct setting {
	bool plain; // the allocator is glibc's, with nothing in front of it
	bool alone; // the process has had no second thread
};

ALWAYS_INLINE uint32_t *quick_cell(const void *address, struct setting setting)
{
	return shadow_find_in(address, setting.plain ? 0 : shadow.plane_mask);
}

// Returns false, having counted nothing, if the block is not for the hot path.
ALWAYS_INLINE bool quick_count_in(struct ledger *ledger, const void *address, size_t requested,
                                  size_t footprint, uint32_t id, struct setting setting)
{
	uint32_t *cell = quick_cell(address, setting);
	struct raw_bucket *bucket = capture_record(id);
	struct raw_header *header = capture.header;
	if (unlikely(!cell || bucket->allocated == UINT32_MAX ||
	             !bucket_prepare(bucket, load_relaxed(&header->peak_epoch))))
		return false;
	*cell = cell_make(address, id);
	bucket->allocated++;
	bucket->live++;
	peak_add(header, &ledger->balance, footprint, requested, true, setting.alone);
	return true;
}

ALWAYS_INLINE bool is_short_lived(const void *address, bool may_be)
{
	return may_be && address == this_thread.last_block;
}

ALWAYS_INLINE bool quick_count_out(struct ledger *ledger, const void *address, uint32_t *cell,
                                   uint32_t id, bool may_be_short_lived, struct setting setting)
{
	struct raw_bucket *bucket = capture_record(id);
	struct raw_header *header = capture.header;
	struct block block = narrow_block(&bucket->key);
	// As it was counted: a library that bypasses the agent may have resized the block since.
	size_t footprint = setting.plain ? glibc_footprint_of_usable(block.usable)
	                                 : allocator_footprint(block.usable, block.traits);
	if (unlikely(bucket_is_wide(bucket) ||
	             peak_free_is_slow(&ledger->balance, footprint, setting.alone) ||
	             !bucket_prepare(bucket, peak_epoch_before_free(header, setting.alone))))
		return false;
	if (is_short_lived(address, may_be_short_lived)) {
		if (unlikely(bucket->short_lived == UINT32_MAX))
			return false;
		bucket->short_lived++;
	}
	*cell = 0;
	bucket->live--;
	peak_add(header, &ledger->balance, -footprint, -block.requested, false, setting.alone);
	return true;
}

// Returns the cell that the block had, or 0, having counted nothing.
ALWAYS_INLINE uint32_t quick_free(const void *address, bool may_be_short_lived,
                                  struct setting setting)
{
	uint32_t *cell = quick_cell(address, setting);
	if (unlikely(!cell))
		return 0;
	uint32_t value = load_relaxed(cell), id = value >> CELL_ID_SHIFT;
	struct ledger *ledger = likely(value && !(value & CELL_MARKS)) ? ledger_enter_own() : NULL;
	if (unlikely(!ledger))
		return 0;
	// A lone thread meets foreign buckets too seldom to keep registers for them.
	bool counted = (likely(bucket_is_own(ledger, id)) ||
	                (!setting.alone && (id = bucket_twin_at_hand(ledger, id)))) &&
	               quick_count_out(ledger, address, cell, id, may_be_short_lived, setting);
	ledger_leave_own(ledger);
	return likely(counted) ? value : 0;
}
