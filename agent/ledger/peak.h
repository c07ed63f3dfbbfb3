// The heap's total, and the moment of its peak.
//
// The capture's peak epoch is odd while the heap stands at a peak. The first free after that makes
// it even, and each bucket then saves its live count before it next changes. So noting a peak
// costs the same however many buckets there are.
#pragma once

#include "agent/ledger/ledger.h"

#include <sys/single_threaded.h>

struct heap_total {
	int64_t footprint_bytes;
	int64_t peak_bytes;
	// What a forked child began with, which is in no ledger's balance.
	int64_t inherited_requested_bytes;
} CACHE_ALIGNED;

INTERNAL struct heap_total heap_total;

// Adds the balance's unpublished part to the total that threads share.
void peak_publish(struct balance *balance);
uint32_t peak_leave_shared(uint32_t epoch);

ALWAYS_INLINE uint32_t peak_epoch(void)
{
	return load_relaxed(&capture.header->peak_epoch);
}

ALWAYS_INLINE uint32_t peak_epoch_before_free(void)
{
	uint32_t epoch = peak_epoch();
	if (!__libc_single_threaded)
		return unlikely(epoch & 1) ? peak_leave_shared(epoch) : epoch;
	return capture.header->peak_epoch = epoch + (epoch & 1);
}

// Comes after the bucket has been changed. The amounts are negative for a free.
ALWAYS_INLINE void peak_add(struct balance *balance, int64_t footprint_bytes,
                            int64_t requested_bytes, bool allocating)
{
	balance->requested_bytes += requested_bytes;
	if (!__libc_single_threaded) {
		int64_t unpublished = balance->unpublished_bytes += footprint_bytes;
		if ((allocating ? unpublished : -unpublished) > balance->batch_bytes)
			peak_publish(balance);
		return;
	}
	int64_t total = heap_total.footprint_bytes += footprint_bytes;
	if (allocating) {
		bool higher = total > heap_total.peak_bytes;
		heap_total.peak_bytes = higher ? total : heap_total.peak_bytes;
		capture.header->peak_epoch |= higher;
	}
}
