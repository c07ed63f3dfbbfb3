#include "agent/ledger/timeline.h"

#include "agent/ledger/peak.h"
#include "agent/system/capture_file.h"
#include "agent/system/kernel.h"
#include "agent/system/shadow.h"

#include <string.h>
#include <sys/resource.h>
#include <time.h>

#define FIRST_INTERVAL_NS 1000000
// A look at the heap, and at the kernel's figures, visits every thread.
#define REST_NS_PER_LEDGER 10000
#define MAX_TICK_STRIDE 2048

static struct {
	bool busy;
	uint64_t start_ns;
	uint64_t next_point_ns;
	int64_t noted_peak_bytes;
	uint64_t agent_measured_at_bytes;
} timeline;

void timeline_reset(void)
{
	memset(&timeline, 0, sizeof timeline);
	capture.header->timeline_interval_ns = FIRST_INTERVAL_NS;
}

static struct raw_timeline_point higher(struct raw_timeline_point one,
                                        struct raw_timeline_point other)
{
	return other.footprint_bytes > one.footprint_bytes ? other : one;
}

static void halve_resolution(struct raw_header *header)
{
	for (size_t index = 0; index < RAW_TIMELINE_POINTS; index++) {
		const struct raw_timeline_point *pair =
		        &header->timeline[2 * index % RAW_TIMELINE_POINTS];
		header->timeline[index] = 2 * index < RAW_TIMELINE_POINTS
		                                  ? higher(pair[0], pair[1])
		                                  : (struct raw_timeline_point){0};
	}
	header->timeline_interval_ns *= 2;
}

static struct raw_timeline_point measure_heap(void)
{
	int64_t footprint = heap_footprint();
	int64_t requested = heap_total.inherited_requested_bytes;
	for (const struct ledger *ledger = ledgers_first(); ledger; ledger = ledger->next) {
		footprint += load_relaxed(&ledger->balance.unpublished_bytes);
		requested += load_relaxed(&ledger->balance.requested_bytes);
	}
	int64_t estimated = load_relaxed(&heap_total.estimated_footprint_bytes);
	if (estimated > 0)
		requested = (__int128)footprint *
		            load_relaxed(&heap_total.estimated_requested_bytes) / estimated;
	// A point of zeros would mean that nothing was seen.
	if (footprint <= 0 || requested < 0 || requested > footprint)
		return (struct raw_timeline_point){footprint > 0 ? footprint : 1,
		                                   footprint > 0 ? footprint : 0};
	// A new peak since the last look belongs in the picture; its waste is taken to be today's
	// share.
	int64_t peak = load_relaxed(&heap_total.peak_bytes);
	if (peak > timeline.noted_peak_bytes && peak > footprint) {
		requested = (__int128)requested * peak / footprint;
		footprint = peak;
	}
	timeline.noted_peak_bytes = peak;
	return (struct raw_timeline_point){footprint, requested};
}

// Asking which shadow pages are resident is slow, so it waits for real growth.
static void measure_memory(struct raw_header *header, bool finishing)
{
	struct rusage usage = {0};
	// Without the agent's share, the RSS stays unknown.
	if (kernel_allows(mincore, header, SMALL_PAGE_BYTES, &usage))
		kernel(getrusage, RUSAGE_SELF, &usage);
	header->max_rss_bytes = (uint64_t)usage.ru_maxrss << 10;
	if (!finishing && header->max_rss_bytes < timeline.agent_measured_at_bytes / 8 * 9)
		return;
	timeline.agent_measured_at_bytes = header->max_rss_bytes;
	header->agent_rss_bytes =
	        shadow_resident_bytes() + pages_table_bytes() + capture_file_used_bytes();
}

static void sample(uint64_t now_ns, bool finishing)
{
	if (load_relaxed(&timeline.busy) || !swap_if_equal(&timeline.busy, false, true))
		return;
	struct raw_header *header = capture.header;
	if (!timeline.start_ns)
		timeline.start_ns = now_ns;
	if (now_ns > timeline.start_ns + header->duration_ns)
		header->duration_ns = now_ns - timeline.start_ns;
	while (header->duration_ns / header->timeline_interval_ns >= RAW_TIMELINE_POINTS)
		halve_resolution(header);
	size_t index = header->duration_ns / header->timeline_interval_ns;
	header->timeline[index] = higher(header->timeline[index], measure_heap());
	if (finishing || (index && now_ns >= timeline.next_point_ns))
		measure_memory(header, finishing);
	uint64_t next_ns = timeline.start_ns + (index + 1) * header->timeline_interval_ns;
	uint64_t rested_ns = now_ns + (uint64_t)ledgers_count() * REST_NS_PER_LEDGER;
	store_relaxed(&timeline.next_point_ns, next_ns > rested_ns ? next_ns : rested_ns);
	store_release(&timeline.busy, false);
}

// A thread that allocates seldom looks every time; a busy one backs off.
void timeline_tick(struct ledger *ledger)
{
	uint64_t now_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	if (now_ns >= load_relaxed(&timeline.next_point_ns)) {
		ledger->tick_stride /= 4;
		sample(now_ns, false);
	} else if (ledger->tick_stride < MAX_TICK_STRIDE) {
		ledger->tick_stride = 2 * ledger->tick_stride + 1;
	}
	ledger->allocations_at_next_tick += ledger->tick_stride + 1;
	ledger->allocations_until_tick = ledger->tick_stride;
}

void timeline_finish(void)
{
	sample(kernel_clock_ns(CLOCK_MONOTONIC), true);
}
