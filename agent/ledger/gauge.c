#include "agent/ledger/gauge.h"

#include "agent/ledger/buckets.h"
#include "agent/ledger/entry.h"
#include "agent/ledger/peak.h"
#include "agent/ledger/sampler.h"
#include "agent/ledger/timeline.h"
#include "agent/system/shadow.h"

// A thread keeps changes to itself up to this fraction of the distance between samples.
#define BATCHES_PER_SAMPLE 64
// The variance is kept in squares of this, so that it cannot overflow.
#define VARIANCE_UNIT_BYTES 256
#define IMPOSSIBLE_DEVIATIONS 8

static int64_t estimate_variance;

// A thread's batch is 0 until it has a ledger of its own, whose end publishes what is left.
NOINLINE void *gauge_publish(void *block)
{
	struct ledger *ledger = ledger_enter(this_thread.gauge_bytes > 0);
	if (!ledger) {
		if (!capture.recording)
			this_thread.gauge_batch_bytes = INT64_MAX / 2;
		return block;
	}
	if (!ledger->balance.batch_bytes)
		peak_start_batching(&ledger->balance, sampler_mean_bytes / BATCHES_PER_SAMPLE + 1);
	if (!ledger->borrowed)
		this_thread.gauge_batch_bytes = ledger->balance.batch_bytes;
	bool has_fallen = timeline_before_fall(ledger, -this_thread.gauge_bytes);
	ledger->balance.unpublished_bytes += this_thread.gauge_bytes;
	this_thread.gauge_bytes = 0;
	peak_publish(&ledger->balance);
	if (has_fallen || ledger->balance.allocations_until_look < 0)
		timeline_look(ledger);
	ledger_leave(ledger);
	return block;
}

// Each free of a block that came past the hooks takes bytes that the total never had. It would sink
// for ever, and miss later peaks, so it is kept within reach of the samples.
static void correct_drift(void)
{
	int64_t estimate = load_acquire(&heap_total.estimated_footprint_bytes);
	int64_t gap_bytes = estimate - estimate / 32 - heap_footprint();
	int64_t deviation = gap_bytes / (IMPOSSIBLE_DEVIATIONS * VARIANCE_UNIT_BYTES);
	if (gap_bytes > IMPOSSIBLE_DEVIATIONS * (int64_t)sampler_mean_bytes && deviation &&
	    deviation > load_acquire(&estimate_variance) / deviation &&
	    estimate == load_acquire(&heap_total.estimated_footprint_bytes))
		add_relaxed(&heap_total.shared_bytes, gap_bytes);
}

void gauge_count_sample(const void *address, uint32_t id, int live)
{
	if (!sampler_mean_bytes || id <= UNCOUNTED_ID)
		return;
	struct block block = block_describe(address, id);
	int64_t footprint = allocator_footprint(block.usable, block.traits);
	int64_t weight = sampler_scale(footprint, block.requested);
	add_relaxed(&estimate_variance, live * (weight / VARIANCE_UNIT_BYTES) *
	                                        ((weight - footprint) / VARIANCE_UNIT_BYTES));
	add_relaxed(&heap_total.estimated_footprint_bytes, live * weight);
	add_relaxed(&heap_total.estimated_requested_bytes,
	            live * sampler_scale(block.requested, block.requested));
	correct_drift();
}
