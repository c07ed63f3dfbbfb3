// The heap's total, and the moment of its peak.
//
// The capture's peak epoch is odd while the heap stands at a peak. The first free after that makes
// it even, and each bucket then saves its live count before it next changes. So noting a peak
// costs the same however many buckets there are.
#pragma once

#include "agent/ledger/ledger.h"

#include <sys/single_threaded.h>

// A block of the holder's up to this size may be missed by a thread that allocates in the same
// instant.
#define UNFENCED_BYTES 2048

// The footprint is in two parts. Atomic instructions are a large part of what a count costs, so
// one thread, the holder, has a part that only it writes: at first the only thread, and then the
// first that is long busy by itself.
struct heap_total {
	int64_t held_bytes;
	int64_t shared_bytes;
	int64_t peak_bytes;
	// The hot path's two limits. The first is the lower of the peak and look_above_bytes, and
	// the second the higher of the band's bottom and read_below_bytes.
	int64_t slow_above_bytes;
	int64_t slow_below_bytes;
	// The band's top, or less: a new peak that is this high may need a reading.
	int64_t look_above_bytes;
	// The timeline gets a point when the total leaves these.
	int64_t band_high_bytes;
	int64_t band_low_bytes;
	// The heap is read before the free that takes it below this.
	int64_t read_below_bytes;
	// What a forked child began with, which is in no ledger's balance.
	int64_t inherited_requested_bytes;
	// What the live samples stand for.
	int64_t estimated_footprint_bytes;
	int64_t estimated_requested_bytes;
	bool has_holder;
} CACHE_ALIGNED;

INTERNAL struct heap_total heap_total;

// Adds the balance's unpublished part to the total that threads share.
void peak_publish(struct balance *balance);
// From now on that part may be so large, and the capture states the error.
void peak_start_batching(struct balance *balance, int64_t batch_bytes);
void peak_raise(struct balance *balance, int64_t total_bytes);
void peak_set_band(int64_t low_bytes, int64_t high_bytes);
// A narrow band reaches this far from its middle.
int64_t peak_step_bytes(void);
// Both parts, as they were at one moment.
int64_t heap_footprint(void);
// In a forked child, while the parent's ledgers are still listed. Its first peak is now.
void peak_inherit(void);
uint32_t peak_leave_shared(uint32_t epoch);

ALWAYS_INLINE uint32_t peak_epoch(void)
{
	return load_relaxed(&capture.header->peak_epoch);
}

// After the total has passed slow_above_bytes, and the peak has followed.
ALWAYS_INLINE void peak_note_rise(struct balance *balance, int64_t total_bytes)
{
	if (likely(total_bytes <= load_relaxed(&heap_total.look_above_bytes))) {
		store_relaxed(&heap_total.slow_above_bytes, total_bytes);
		return;
	}
	balance->allocations_at_next_look -= balance->allocations_until_look + 1;
	balance->allocations_until_look = -1;
}

// Whether freeing a block with that footprint takes the total below one of its limits.
ALWAYS_INLINE bool peak_falls_below(const int64_t *limit, const struct balance *balance,
                                    int64_t footprint_bytes)
{
	// A thread that counts in batches looks at the shared total only when it must.
	int64_t change = balance->unpublished_bytes - footprint_bytes;
	if (!balance->is_holder && -change <= balance->batch_bytes)
		return false;
	int64_t below = load_relaxed(limit);
	return below > 0 && load_relaxed(&heap_total.held_bytes) +
	                                    load_relaxed(&heap_total.shared_bytes) + change <
	                            below;
}

ALWAYS_INLINE bool peak_free_is_slow(const struct balance *balance, int64_t footprint_bytes,
                                     bool alone)
{
	return alone ? heap_total.held_bytes - footprint_bytes < heap_total.slow_below_bytes
	             : peak_falls_below(&heap_total.slow_below_bytes, balance, footprint_bytes);
}

// A thread is alone if the process has had no other. The header is the capture's.
ALWAYS_INLINE uint32_t peak_epoch_before_free(struct raw_header *header, bool alone)
{
	uint32_t epoch = load_relaxed(&header->peak_epoch);
	if (!alone)
		return unlikely(epoch & 1) ? peak_leave_shared(epoch) : epoch;
	return header->peak_epoch = epoch + (epoch & 1);
}

ALWAYS_INLINE void peak_add_held(struct balance *balance, int64_t footprint_bytes)
{
	int64_t held = heap_total.held_bytes + footprint_bytes;
	store_relaxed(&heap_total.held_bytes, held);
	if (unlikely(footprint_bytes > UNFENCED_BYTES))
		__atomic_thread_fence(__ATOMIC_SEQ_CST);
	int64_t total = held + load_relaxed(&heap_total.shared_bytes);
	if (total > load_relaxed(&heap_total.slow_above_bytes))
		peak_raise(balance, total);
}

// Comes after the bucket has been changed. The amounts are negative for a free.
ALWAYS_INLINE void peak_add(struct raw_header *header, struct balance *balance,
                            int64_t footprint_bytes, int64_t requested_bytes, bool allocating,
                            bool alone)
{
	balance->requested_bytes += requested_bytes;
	if (alone) {
		int64_t total = heap_total.held_bytes += footprint_bytes;
		if (!allocating || total <= heap_total.slow_above_bytes)
			return;
		if (total > heap_total.peak_bytes) {
			heap_total.peak_bytes = total;
			header->peak_raised_epoch = header->peak_epoch |= 1;
		}
		peak_note_rise(balance, total);
	} else if (balance->is_holder) {
		if (allocating)
			peak_add_held(balance, footprint_bytes);
		else
			store_relaxed(&heap_total.held_bytes,
			              heap_total.held_bytes + footprint_bytes);
	} else {
		int64_t unpublished = balance->unpublished_bytes += footprint_bytes;
		if (unlikely((allocating ? unpublished : -unpublished) > balance->batch_bytes))
			peak_publish(balance);
	}
}
