#include "analysis/series.h"

#include "base/order.h"

#define MIN_POLLS 4
#define STAGES 8
#define LOOKS_PER_STAGE 15
// A row keeps growing if it rises in so many stages, and in one of the last few.
#define MIN_RISES 3
#define LATE_STAGES 3
// Parts of its growth: a rise is at least the first, and its falls add up to at most the second.
#define RISE_PART 32
#define FALL_PART 4
// Its growth is at least these parts of its own footprint, and of the peak.
#define OWN_PART 20
#define PEAK_PART 1000
#define TEARDOWN_PART 64

void timeline_free(struct timeline *timeline)
{
	g_array_unref(timeline->rows);
	g_ptr_array_unref(timeline->parts);
	g_ptr_array_unref(timeline->shares);
	g_free(timeline);
}

static int compare_bytes(const void *left, const void *right)
{
	return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

// The point at which the heap began its last fall, if it has fallen ever since.
static uint32_t before_teardown(const struct timeline_point *points, uint32_t last,
                                uint64_t peak_bytes)
{
	for (; last && points[last - 1].footprint_bytes >
	                       points[last].footprint_bytes + peak_bytes / TEARDOWN_PART;
	     last--)
		continue;
	return last;
}

// The median over time of each stage, from the first of those points to the last.
static void find_levels(const struct series *series, const struct timeline_point *points,
                        uint32_t first, uint32_t last, int64_t levels[STAGES])
{
	uint64_t step_ns =
	        (points[last].time_ns - points[first].time_ns) / STAGES / LOOKS_PER_STAGE;
	uint64_t time_ns = points[first].time_ns + step_ns / 2;
	int64_t bytes = 0;
	for (uint32_t stage = 0, next = first; stage < STAGES; stage++) {
		int64_t seen[LOOKS_PER_STAGE];
		for (int look = 0; look < LOOKS_PER_STAGE; look++, time_ns += step_ns) {
			for (; next <= last && points[next].time_ns <= time_ns; next++)
				bytes = series->bytes[next] < 0 ? bytes : series->bytes[next];
			seen[look] = bytes;
		}
		qsort(seen, LOOKS_PER_STAGE, sizeof(*seen), compare_bytes);
		levels[stage] = seen[LOOKS_PER_STAGE / 2];
	}
}

static bool rises_to_the_end(const int64_t levels[STAGES], int64_t growth)
{
	int rises = 0, last_rise = 0;
	int64_t fallen = 0;
	for (int stage = 1; stage < STAGES; stage++) {
		int64_t step = levels[stage] - levels[stage - 1];
		fallen += MAX(-step, 0);
		if (step > growth / RISE_PART) {
			rises++;
			last_rise = stage;
		}
	}
	return rises >= MIN_RISES && last_rise >= STAGES - LATE_STAGES &&
	       fallen <= growth / FALL_PART;
}

void series_measure(struct series *series, const struct process *process)
{
	const struct timeline_point *points = (const void *)process->timeline->data;
	uint32_t count = process->timeline->len, first = count, polls = 0;
	uint64_t peak_bytes = 0;
	for (uint32_t i = 0; i < count; i++) {
		peak_bytes = MAX(peak_bytes, points[i].footprint_bytes);
		if (points[i].kind == POINT_POLL && !polls++)
			first = i;
	}
	uint32_t last = before_teardown(points, count - 1, peak_bytes);
	if (polls < MIN_POLLS || last <= first)
		return;
	int64_t levels[STAGES];
	find_levels(series, points, first, last, levels);
	series->has_levels = true;
	series->first_bytes = levels[0];
	series->last_bytes = levels[STAGES - 1];
	int64_t growth = series_growth_bytes(series);
	series->keeps_growing = growth > series->last_bytes / OWN_PART &&
	                        (uint64_t)growth > peak_bytes / PEAK_PART &&
	                        rises_to_the_end(levels, growth);
}
