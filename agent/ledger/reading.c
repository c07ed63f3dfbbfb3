#include "agent/ledger/reading.h"

#include "agent/ledger/mapping_sites.h"
#include "agent/ledger/peak.h"
#include "agent/ledger/ranges.h"
#include "agent/stack/private_libunwind.h"
#include "agent/system/capture_file.h"
#include "agent/system/doorbell.h"
#include "agent/system/kernel.h"
#include "agent/system/regions.h"
#include "agent/system/shadow.h"

#include <sys/resource.h>
#include <time.h>

#define NEVER_READ INT64_MAX
#define ABOVE_ANY_HEAP (INT64_MAX / 2)
#define FIRST_READ_BYTES (128 << 10)
#define INHERITED_PART 4
#define LONG_CLIMB_PART 4
#define FALL_PART 64
// The step from one reading to the next is a twentieth while waiting has been cheap, and twice that
// for each further allowance that it has used up, but never more than a half.
#define FIRST_STEP_PART 20
#define LAST_STEP_PART 2
#define ALLOWANCE_NS 10000000
#define ALLOWANCE_PART 50 // of the running time
// For mappings nothing makes up for a wide step, so theirs widens later.
#define MAPPING_ALLOWANCES 5

static struct agent_directory directory;
static int64_t least_read_bytes;
static uint64_t waited_ns;
static struct {
	int64_t read_bytes; // the heap's size at the last reading
	// As they were at the last plan.
	int64_t peak_bytes;
	uint32_t epoch;
	int64_t climb_start_bytes; // the peak when it last began to rise without a free
} plan = {.read_bytes = NEVER_READ};
// The mappings are read again once the RSS or their size has passed these.
static struct {
	uint64_t rss_bytes;
	uint64_t mapped_bytes;
	uint64_t waited_ns;
} mappings_due;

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
	        .ranges = (uintptr_t)&ranges,
	        .regions = regions_list_address(),
	        .libraries = {{(uintptr_t)__ehdr_start, (uintptr_t)_end}},
	};
	private_libunwind_list(directory.libraries + 1, AGENT_LIBRARIES - 1);
	capture.header->directory = (uintptr_t)&directory;
	if (!capture.header->sample_bytes && doorbell_open(capture_file_path()))
		plan.read_bytes = 0;
	else
		mappings_due.mapped_bytes = NEVER_READ;
}

// Below an earlier image's, which the kernel keeps, page faults must stand in for it.
static uint64_t highest_rss_bytes(void)
{
	struct rusage usage = {0};
	kernel(getrusage, RUSAGE_THREAD, &usage);
	uint64_t bytes = (uint64_t)usage.ru_maxrss << 10;
	uint64_t touched = (uint64_t)usage.ru_minflt * capture.header->page_bytes;
	return bytes > capture.header->usage.earlier_max_rss_bytes || bytes < touched ? bytes
	                                                                              : touched;
}

void reading_inherit(void)
{
	least_read_bytes =
	        heap_total.held_bytes + heap_total.held_bytes / INHERITED_PART + FIRST_READ_BYTES;
	waited_ns = mappings_due.waited_ns = 0;
	if (mappings_due.mapped_bytes != NEVER_READ) {
		mappings_due.mapped_bytes = mapped_totals.bytes + FIRST_READ_BYTES;
		mappings_due.rss_bytes =
		        highest_rss_bytes() / INHERITED_PART * (INHERITED_PART + 1);
	}
	heap_total.read_below_bytes = 0;
	if (plan.read_bytes != NEVER_READ)
		plan.read_bytes = 0;
	plan.peak_bytes = plan.climb_start_bytes = heap_total.held_bytes;
	plan.epoch = peak_epoch();
}

static int64_t next_step(int64_t peak_bytes, uint64_t spent_ns)
{
	uint64_t allowances =
	        spent_ns / (ALLOWANCE_NS + capture.header->duration_ns / ALLOWANCE_PART);
	int64_t step = peak_bytes / FIRST_STEP_PART, most = peak_bytes / LAST_STEP_PART;
	for (; allowances && step < most; allowances--)
		step *= 2;
	return step < most ? step : most;
}

// Most frees after a new peak are of temporary blocks, so the heap is read only once it has really
// fallen. The less a reading would gain over the last, the deeper that fall must be: ripples are
// passed over, and the final peak is not. Returns 0 if the gain is too small.
static int64_t level_to_read(int64_t peak_bytes, int64_t read_bytes)
{
	int64_t least_bytes = read_bytes + read_bytes / FIRST_STEP_PART;
	if (peak_bytes <= least_bytes)
		return 0;
	int64_t percent = 100 * next_step(peak_bytes, waited_ns) / (peak_bytes - read_bytes);
	int64_t level = peak_bytes - peak_bytes / FALL_PART * (percent > 100 ? percent : 100) / 100;
	return level > least_bytes ? level : 0;
}

void reading_plan(void)
{
	int64_t peak = load_relaxed(&heap_total.peak_bytes), read = load_relaxed(&plan.read_bytes);
	if (peak == load_relaxed(&plan.peak_bytes) || read == NEVER_READ)
		return;
	store_relaxed(&plan.peak_bytes, peak);
	uint32_t epoch = peak_epoch();
	if (__atomic_exchange_n(&plan.epoch, epoch, __ATOMIC_RELAXED) != epoch)
		store_relaxed(&plan.climb_start_bytes, peak);
	int64_t level =
	        peak > FIRST_READ_BYTES && peak > least_read_bytes ? level_to_read(peak, read) : 0;
	// The first free after a long climb may be the start of a teardown.
	if (level && peak - load_relaxed(&plan.climb_start_bytes) > peak / LONG_CLIMB_PART)
		level = ABOVE_ANY_HEAP;
	store_relaxed(&heap_total.read_below_bytes, level);
	if (level > load_relaxed(&heap_total.slow_below_bytes))
		store_relaxed(&heap_total.slow_below_bytes, level);
}

COLD void reading_before_free(const struct ledger *ledger, int64_t footprint_bytes)
{
	int64_t below = load_relaxed(&heap_total.read_below_bytes);
	if (!peak_falls_below(&heap_total.read_below_bytes, &ledger->balance, footprint_bytes) ||
	    !swap_if_equal(&heap_total.read_below_bytes, below, 0))
		return;
	// Other threads may raise the peak meanwhile.
	store_relaxed(&plan.read_bytes, NEVER_READ);
	uint64_t start_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	int64_t read_bytes = heap_footprint();
	if (!doorbell_ring(READING_AT_PEAK))
		return;
	waited_ns += kernel_clock_ns(CLOCK_MONOTONIC) - start_ns;
	store_relaxed(&heap_total.read_below_bytes, 0);
	store_relaxed(&plan.peak_bytes, load_relaxed(&heap_total.peak_bytes));
	store_relaxed(&plan.read_bytes, read_bytes);
}

static uint64_t past_next_step(uint64_t bytes)
{
	return bytes + FIRST_READ_BYTES +
	       next_step((int64_t)bytes, mappings_due.waited_ns / MAPPING_ALLOWANCES);
}

void reading_before_unmap(uint64_t bytes)
{
	uint64_t mapped = load_relaxed(&mapped_totals.bytes);
	uint64_t due = load_relaxed(&mappings_due.mapped_bytes);
	uint64_t due_rss = load_relaxed(&mappings_due.rss_bytes);
	// Most of what is mapped may be only reserved.
	uint64_t slight_fall = (mapped < due_rss ? mapped : due_rss) / FALL_PART;
	if (due == NEVER_READ || !fork_wiped->generation || !mapped ||
	    load_relaxed(&mapped_totals.peak_bytes) - mapped + bytes <= slight_fall)
		return;
	uint64_t rss = highest_rss_bytes();
	if ((mapped <= due && rss <= due_rss) ||
	    !swap_if_equal(&mappings_due.mapped_bytes, due, NEVER_READ))
		return;
	uint64_t start_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	if (!doorbell_ring(READING_OF_MAPPINGS))
		return;
	mappings_due.waited_ns += kernel_clock_ns(CLOCK_MONOTONIC) - start_ns;
	store_relaxed(&mappings_due.rss_bytes, rss > due_rss ? past_next_step(rss) : due_rss);
	store_release(&mappings_due.mapped_bytes, mapped > due ? past_next_step(mapped) : due);
}

void reading_at_exit(void)
{
	// A child that was read at a peak may have left much free memory resident since.
	if (capture.recording && fork_wiped->generation &&
	    (heap_footprint() >= least_read_bytes || waited_ns))
		doorbell_ring(READING_AT_EXIT);
	else if (capture.recording)
		reading_before_unmap(mapped_totals.bytes);
}
