#include "agent/ledger/peak.h"

// A thread publishes every change, and the peak is exact, until sharing the total with others has
// cost it some milliseconds. Then it publishes in batches, and the capture states the error.
#define COST_BEFORE_BATCHING 1000000
#define HANDOFF_COST 20 // another thread changed the total last; any other change costs 1
#define HANDOFFS_OF_A_LONE_THREAD 100
#define LONE_CHANGES_OF_A_HOLDER 20000
#define BATCH_BYTES (32 << 10)
#define STEP_PART 256 // of the peak
#define MIN_STEP_BYTES 2048

struct heap_total heap_total;

_Static_assert(offsetof(struct heap_total, shared_bytes) == sizeof(int64_t),
               "as the directory says");

uint32_t peak_leave_shared(uint32_t epoch)
{
	// A fork moves the epoch too.
	for (; epoch & 1; epoch = peak_epoch())
		if (swap_if_equal(&capture.header->peak_epoch, epoch, epoch + 1))
			return epoch + 1;
	return epoch;
}

int64_t heap_footprint(void)
{
	// A thread can be off the processor for long between two loads.
	for (int64_t held = load_acquire(&heap_total.held_bytes);;) {
		int64_t shared = load_acquire(&heap_total.shared_bytes), earlier = held;
		if ((held = load_acquire(&heap_total.held_bytes)) == earlier)
			return held + shared;
	}
}

static void begin_peak_epoch(struct raw_header *header)
{
	for (uint32_t epoch; !((epoch = peak_epoch()) & 1);) {
		uint32_t raised = load_relaxed(&header->peak_raised_epoch);
		if (raised > epoch || swap_if_equal(&header->peak_raised_epoch, raised, epoch + 1))
			if (swap_if_equal(&header->peak_epoch, epoch, epoch + 1))
				return;
	}
}

void peak_raise(struct balance *balance, int64_t total_bytes)
{
	for (int64_t peak; total_bytes > (peak = load_relaxed(&heap_total.peak_bytes));)
		if (swap_if_equal(&heap_total.peak_bytes, peak, total_bytes))
			begin_peak_epoch(capture.header);
	peak_note_rise(balance, total_bytes);
}

int64_t peak_step_bytes(void)
{
	int64_t part = load_relaxed(&heap_total.peak_bytes) / STEP_PART;
	return part > MIN_STEP_BYTES ? part : MIN_STEP_BYTES;
}

void peak_set_band(int64_t low_bytes, int64_t high_bytes)
{
	int64_t peak = load_relaxed(&heap_total.peak_bytes);
	int64_t read_below = load_relaxed(&heap_total.read_below_bytes);
	int64_t next_peak = peak + peak_step_bytes();
	store_relaxed(&heap_total.look_above_bytes,
	              high_bytes < next_peak ? high_bytes : next_peak);
	store_relaxed(&heap_total.band_low_bytes, low_bytes);
	store_relaxed(&heap_total.band_high_bytes, high_bytes);
	store_relaxed(&heap_total.slow_below_bytes,
	              low_bytes > read_below ? low_bytes : read_below);
	store_relaxed(&heap_total.slow_above_bytes, high_bytes < peak ? high_bytes : peak);
}

void peak_start_batching(struct balance *balance, int64_t batch_bytes)
{
	balance->batch_bytes = batch_bytes;
	// What is unpublished can hide the true peak, and can overstate the chosen one.
	add_relaxed(&capture.header->peak_error_bytes, 2 * batch_bytes);
}

void peak_publish(struct balance *balance)
{
	int64_t change = balance->unpublished_bytes;
	balance->unpublished_bytes = 0;
	__atomic_add_fetch(&heap_total.shared_bytes, change, __ATOMIC_SEQ_CST);
	int64_t total = heap_footprint();
	bool handoff = total - change != balance->last_total_bytes;
	balance->handoff_count += handoff;
	if (balance->handoff_count > HANDOFFS_OF_A_LONE_THREAD && !balance->batch_bytes &&
	    (balance->sharing_cost += handoff ? HANDOFF_COST : 1) >= COST_BEFORE_BATCHING)
		peak_start_batching(balance, BATCH_BYTES);
	balance->last_total_bytes = total;
	balance->lone_count = handoff ? 0 : balance->lone_count + 1;
	if (balance->lone_count == LONE_CHANGES_OF_A_HOLDER)
		balance->is_holder |= swap_if_equal(&heap_total.has_holder, false, true);
	if (total > load_relaxed(&heap_total.slow_above_bytes))
		peak_raise(balance, total);
}

void peak_inherit(void)
{
	heap_total.held_bytes += heap_total.shared_bytes;
	heap_total.shared_bytes = 0;
	heap_total.has_holder = false;
	for (const struct ledger *ledger = ledgers_first(); ledger; ledger = ledger->next) {
		heap_total.held_bytes += ledger->balance.unpublished_bytes;
		heap_total.inherited_requested_bytes += ledger->balance.requested_bytes;
	}
	heap_total.peak_bytes = heap_total.held_bytes;
	heap_total.slow_above_bytes = heap_total.look_above_bytes = 0;
}
