#include "agent/ledger/timeline.h"

#include "agent/ledger/reading.h"
#include "agent/ledger/summit.h"
#include "agent/system/capture_file.h"
#include "agent/system/kernel.h"
#include "agent/system/shadow.h"
#include "agent/system/usage.h"

#include <string.h>
#include <sys/resource.h>
#include <time.h>

#define FIRST_INTERVAL_NS 1000000
// The RSS may grow while the heap stays in its band.
#define ALLOCATIONS_PER_LOOK 4096
// Each look uses up this much time, of which so many looks' worth can be saved. Without any left,
// the band widens. A look at the heap, or at the kernel's figures, visits every thread.
#define REST_NS 200000
#define REST_NS_PER_LEDGER 10000
#define SAVED_LOOKS 4096
#define LOOKS_TO_NARROW 256
#define MEMORY_RESTS 4

static struct {
	bool busy;
	int64_t band_bytes;
	uint64_t spent_until_ns;
	uint64_t memory_due_ns;
	// When the agent's own memory was last measured.
	uint64_t measured_rss_bytes;
	uint64_t measured_faults;
} timeline;

void timeline_reset(void)
{
	memset(&timeline, 0, sizeof timeline);
	summit_reset();
	peak_set_band(INT64_MAX, -1);
	capture.header->timeline_interval_ns = FIRST_INTERVAL_NS;
	capture.header->timed.start_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	capture_set_flags(RAW_TIMED_POINTS);
}

static void interval_add(struct raw_interval *interval, struct raw_timed_point point)
{
	if (!point.time_ns)
		return;
	if (!interval->high.time_ns || point.footprint_bytes > interval->high.footprint_bytes)
		interval->high = interval->low = point;
	else if (point.footprint_bytes < interval->low.footprint_bytes)
		interval->low = point;
	interval->last = point;
}

static void halve_resolution(struct raw_header *header)
{
	struct raw_interval *intervals = header->timed.intervals;
	for (size_t index = 0; index < RAW_TIMELINE_INTERVALS; index++) {
		struct raw_interval old = intervals[index];
		intervals[index] = (struct raw_interval){0};
		interval_add(&intervals[index / 2], old.high);
		interval_add(&intervals[index / 2], old.low);
		interval_add(&intervals[index / 2], old.last);
	}
	header->timeline_interval_ns *= 2;
}

// Times only rise, even where the clock is coarse or refused.
static uint64_t elapsed_ns(const struct raw_header *header)
{
	int64_t elapsed = (int64_t)(kernel_clock_ns(CLOCK_MONOTONIC) - header->timed.start_ns);
	return elapsed > (int64_t)header->duration_ns ? (uint64_t)elapsed : header->duration_ns + 1;
}

static struct raw_timed_point measure_heap(uint64_t time_ns)
{
	int64_t footprint = heap_footprint();
	int64_t requested = heap_total.inherited_requested_bytes;
	for (const struct ledger *ledger = ledgers_first(); ledger; ledger = ledger->next) {
		footprint += load_relaxed(&ledger->balance.unpublished_bytes);
		requested += load_relaxed(&ledger->balance.requested_bytes);
	}
	footprint = footprint > 0 ? footprint : 0;
	int64_t estimated = load_relaxed(&heap_total.estimated_footprint_bytes);
	if (estimated > 0)
		requested = (__int128)footprint *
		            load_relaxed(&heap_total.estimated_requested_bytes) / estimated;
	// Other threads count meanwhile.
	bool is_plausible = requested > 0 && requested < footprint;
	return (struct raw_timed_point){time_ns, footprint, is_plausible ? requested : footprint};
}

// Asking which shadow pages are resident is slow, so it waits until many may have been added.
static void measure_memory(struct raw_header *header, bool finishing)
{
	struct rusage usage = {0};
	// Without the agent's share, the RSS stays unknown.
	if (kernel_allows(mincore, header, SMALL_PAGE_BYTES, &usage))
		kernel(getrusage, RUSAGE_SELF, &usage);
	header->max_rss_bytes = (uint64_t)usage.ru_maxrss << 10;
	uint64_t faulted_bytes = (usage.ru_minflt - timeline.measured_faults) * SMALL_PAGE_BYTES;
	if (!finishing && header->max_rss_bytes < timeline.measured_rss_bytes / 8 * 9 &&
	    faulted_bytes < header->agent_rss_bytes)
		return;
	timeline.measured_rss_bytes = header->max_rss_bytes;
	timeline.measured_faults = usage.ru_minflt;
	header->agent_rss_bytes = shadow_resident_bytes() + pages_table_bytes() +
	                          capture_file_used_bytes() + usage_library_bytes();
}

static uint64_t rest_ns(void)
{
	return REST_NS + (uint64_t)ledgers_count() * REST_NS_PER_LEDGER;
}

static void move_band(int64_t total_bytes, uint64_t time_ns, bool was_left)
{
	uint64_t rest = rest_ns();
	if (was_left)
		timeline.spent_until_ns =
		        rest +
		        (time_ns > timeline.spent_until_ns ? time_ns : timeline.spent_until_ns);
	int64_t saved = SAVED_LOOKS - (int64_t)(timeline.spent_until_ns - time_ns) / (int64_t)rest;
	int64_t peak = load_relaxed(&heap_total.peak_bytes);
	if (saved > LOOKS_TO_NARROW)
		timeline.band_bytes = peak_step_bytes();
	else if (was_left && saved <= 0 && timeline.band_bytes <= peak)
		timeline.band_bytes *= 2;
	peak_set_band(total_bytes - timeline.band_bytes, total_bytes + timeline.band_bytes);
}

static void add_point(struct raw_header *header, struct raw_timed_point point, bool has_risen)
{
	struct raw_timeline *timed = &header->timed;
	// Unless it has just come, a new peak lay in the band of the point before.
	uint64_t peak_bytes = load_relaxed(&heap_total.peak_bytes);
	if (peak_bytes > timed->peak_bytes) {
		bool is_now = has_risen && point.footprint_bytes > timed->latest.footprint_bytes;
		timed->peak_ns =
		        is_now || !timed->latest.time_ns ? point.time_ns : timed->latest.time_ns;
		timed->peak_bytes = peak_bytes;
	}
	header->duration_ns = point.time_ns;
	while (point.time_ns / header->timeline_interval_ns >= RAW_TIMELINE_INTERVALS)
		halve_resolution(header);
	interval_add(&timed->intervals[point.time_ns / header->timeline_interval_ns], point);
	timed->latest = point;
	summit_note_point(point);
}

// A thread that finds another one looking goes on.
static bool begin_look(void)
{
	return !load_relaxed(&timeline.busy) && swap_if_equal(&timeline.busy, false, true);
}

static void look(bool finishing)
{
	if (!begin_look())
		return;
	struct raw_header *header = capture.header;
	uint64_t time_ns = elapsed_ns(header);
	int64_t total_bytes = heap_footprint();
	bool has_risen = total_bytes > heap_total.band_high_bytes;
	bool has_left = has_risen || total_bytes < heap_total.band_low_bytes;
	bool is_memory_due = finishing || time_ns >= timeline.memory_due_ns;
	if (has_left || is_memory_due) {
		add_point(header, measure_heap(time_ns), has_risen);
		move_band(total_bytes, time_ns, has_left);
	} else {
		peak_set_band(heap_total.band_low_bytes, heap_total.band_high_bytes);
	}
	if (is_memory_due) {
		timeline.memory_due_ns = time_ns + MEMORY_RESTS * rest_ns();
		measure_memory(header, finishing);
	}
	store_release(&timeline.busy, false);
}

void timeline_look(struct ledger *ledger)
{
	struct balance *balance = &ledger->balance;
	balance->allocations_at_next_look += ALLOCATIONS_PER_LOOK - balance->allocations_until_look;
	balance->allocations_until_look = ALLOCATIONS_PER_LOOK;
	reading_plan();
	look(false);
}

static COLD void take_summit(void)
{
	struct raw_header *header = capture.header;
	struct raw_timed_point point = measure_heap(elapsed_ns(header));
	if (!summit_is_affordable(point))
		return;
	measure_memory(header, false);
	add_point(header, point, false);
	summit_take(point);
}

bool timeline_before_fall(const struct ledger *ledger, int64_t footprint_bytes)
{
	if (!peak_falls_below(&heap_total.slow_below_bytes, &ledger->balance, footprint_bytes))
		return false;
	if (summit_stands_out(heap_footprint()) && begin_look()) {
		take_summit();
		store_release(&timeline.busy, false);
	}
	return true;
}

void timeline_finish(void)
{
	look(true);
}
