#include "agent/ledger/reading.h"

#include "agent/ledger/peak.h"
#include "agent/stack/private_libunwind.h"
#include "agent/system/capture_file.h"
#include "agent/system/doorbell.h"
#include "agent/system/kernel.h"
#include "agent/system/regions.h"
#include "agent/system/shadow.h"

#include <time.h>

#define FIRST_READ_BYTES (128 << 10)
#define INHERITED_PART 4
// The next peak must be higher by a twentieth while waiting has been cheap, and by twice that part
// for each further allowance that it has used up.
#define FIRST_STEP_PART 20
#define ALLOWANCE_NS 30000000
#define ALLOWANCE_PART 20 // of the running time

static struct agent_directory directory;
static int64_t least_read_bytes;
static uint64_t waited_ns;

void reading_start(void)
{
	extern char __ehdr_start[], _end[];
	directory = (struct agent_directory){
	        .version = READER_PROTOCOL_VERSION,
	        .chunk_bytes = sizeof *capture_chunks,
	        .header = (uintptr_t)&capture.header,
	        .branches = (uintptr_t)shadow.branches,
	        .plane_mask = shadow.plane_mask,
	        .chunks = (uintptr_t)capture_chunks,
	        .totals = (uintptr_t)&heap_total.held_bytes,
	        .least_read_bytes = (uintptr_t)&least_read_bytes,
	        .regions = regions_list_address(),
	        .libraries = {{(uintptr_t)__ehdr_start, (uintptr_t)_end}},
	};
	private_libunwind_list(directory.libraries + 1, AGENT_LIBRARIES - 1);
	capture.header->directory = (uintptr_t)&directory;
	if (!capture.header->sample_bytes && doorbell_open(capture_file_path()))
		heap_total.read_above_bytes = FIRST_READ_BYTES;
}

void reading_inherit(void)
{
	least_read_bytes =
	        heap_total.held_bytes + heap_total.held_bytes / INHERITED_PART + FIRST_READ_BYTES;
	waited_ns = 0;
	heap_total.read_below_bytes = 0;
	heap_total.climb_start_bytes = heap_total.held_bytes;
	if (heap_total.read_above_bytes != NEVER_READ)
		heap_total.read_above_bytes = least_read_bytes;
}

static int64_t next_step(int64_t peak_bytes)
{
	uint64_t allowances =
	        waited_ns / (ALLOWANCE_NS + capture.header->duration_ns / ALLOWANCE_PART);
	int64_t step = peak_bytes / FIRST_STEP_PART;
	for (; allowances && step < peak_bytes; allowances--)
		step *= 2;
	return step < peak_bytes ? step : peak_bytes;
}

COLD void reading_before_free(const struct ledger *ledger, int64_t footprint_bytes)
{
	int64_t below = load_relaxed(&heap_total.read_below_bytes);
	if (!peak_is_left_for_good(&ledger->balance, footprint_bytes, false) ||
	    !swap_if_equal(&heap_total.read_below_bytes, below, 0))
		return;
	// Other threads may raise the peak meanwhile.
	store_relaxed(&heap_total.read_above_bytes, NEVER_READ);
	uint64_t start_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	if (!doorbell_ring(READING_AT_PEAK))
		return;
	waited_ns += kernel_clock_ns(CLOCK_MONOTONIC) - start_ns;
	int64_t peak_bytes = load_relaxed(&heap_total.peak_bytes);
	store_relaxed(&heap_total.read_below_bytes, 0);
	store_relaxed(&heap_total.read_above_bytes, peak_bytes + next_step(peak_bytes));
}

void reading_at_exit(void)
{
	if (capture.recording && fork_wiped->generation && heap_footprint() >= least_read_bytes)
		doorbell_ring(READING_AT_EXIT);
}
