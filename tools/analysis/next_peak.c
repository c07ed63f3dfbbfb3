#include "analysis/next_peak.h"

#include "analysis/timeline.h"

// A smaller loss than these parts of the saving, or of the peak, may be noise.
#define SAVING_PART 10
#define PEAK_PART 50
#define NO_POINT UINT32_MAX

struct phases {
	const struct timeline *timeline;
	uint32_t peak;
	int64_t *at_peak; // by the timeline's row
	double *shrinks;  // the same: the share of its bytes that the advice takes
};

// Memory that was never touched makes no peak.
static int64_t height_of(const struct timeline *timeline, uint32_t index)
{
	const struct timeline_point *point = &timeline->points[index];
	uint64_t rss_bytes = point->kind == POINT_SUMMIT ? point->max_rss_bytes
	                     : point->kind == POINT_PEAK ? 0
	                                                 : point->rss_bytes;
	return (int64_t)MIN(MIN(point->footprint_bytes, rss_bytes ?: INT64_MAX),
	                    timeline->process->max_rss_bytes ?: INT64_MAX);
}

static int64_t shrinkage_at(const struct phases *phases, uint32_t point)
{
	const GArray *parts = phases->timeline->parts->pdata[point];
	double bytes = 0;
	for (guint i = 0; i < parts->len; i++) {
		struct row_part part = g_array_index(parts, struct row_part, i);
		bytes += (double)part.bytes * phases->shrinks[part.row];
	}
	return (int64_t)bytes;
}

// A row that the peak's parts leave out is too small to follow. Returns its saving then, which is
// taken to hold at all times.
static int64_t shrink(struct phases *phases, const struct row *row)
{
	int64_t bytes = row->timeline_row ? phases->at_peak[row->timeline_row - 1] : 0;
	if (bytes < row->advice.saving_bytes)
		return row->advice.saving_bytes;
	phases->shrinks[row->timeline_row - 1] = (double)row->advice.saving_bytes / (double)bytes;
	return 0;
}

// What is gained of the saving. Sets the point that limits it, if one clearly does.
static int64_t gain_of(const struct phases *phases, int64_t saving_bytes, int64_t constant_bytes,
                       uint32_t *limit)
{
	const struct timeline *timeline = phases->timeline;
	int64_t peak_bytes = height_of(timeline, phases->peak);
	int64_t least = saving_bytes - MAX(saving_bytes / SAVING_PART, peak_bytes / PEAK_PART);
	*limit = NO_POINT;
	for (uint32_t i = 0; i < timeline->point_count && least > 0; i++) {
		int64_t lead = peak_bytes - height_of(timeline, i) + constant_bytes;
		if (i == phases->peak || !timeline->parts->pdata[i] || lead >= least)
			continue;
		int64_t gain = lead + shrinkage_at(phases, i);
		if (gain < least) {
			least = gain;
			*limit = i;
		}
	}
	return *limit == NO_POINT ? saving_bytes : MAX(least, 0);
}

static void limit_totals(struct table *table, struct phases *phases)
{
	struct next_peak next = {0};
	int64_t constant_bytes = 0, gained_bytes = 0, sure_bytes = 0;
	bool is_limited = false;
	for (enum certainty certainty = 0; certainty < CERTAINTY_COUNT; certainty++) {
		for (guint i = 0; i < table->rows->len; i++) {
			const struct row *row = &g_array_index(table->rows, struct row, i);
			if (row->advice.certainty != certainty || row->advice.saving_bytes <= 0)
				continue;
			sure_bytes += row->advice.saving_bytes;
			constant_bytes += shrink(phases, row);
		}
		uint32_t limit;
		int64_t gain =
		        MAX(gain_of(phases, sure_bytes, constant_bytes, &limit), gained_bytes);
		next.gain_bytes[certainty] = gain - gained_bytes;
		gained_bytes = gain;
		// Upper bounds are spoken of only where nothing surer is limited.
		if (limit == NO_POINT || (is_limited && certainty == CERTAINTY_AT_MOST))
			continue;
		is_limited = true;
		next.point = limit;
		next.phase_saving_bytes = sure_bytes;
		next.saving_bytes = gain;
	}
	if (is_limited)
		g_ptr_array_add(table->memory, table->next_peak = g_memdup2(&next, sizeof(next)));
}

static void limit_rows(struct table *table, struct phases *phases)
{
	memset(phases->shrinks, 0, phases->timeline->rows->len * sizeof(*phases->shrinks));
	for (guint i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		struct advice *advice = &row->advice;
		if (advice->saving_bytes <= 0 || shrink(phases, row))
			continue;
		uint32_t limit;
		advice->lost_bytes =
		        advice->saving_bytes - gain_of(phases, advice->saving_bytes, 0, &limit);
		advice->saving_bytes -= advice->lost_bytes;
		advice->next_peak_point = limit;
		phases->shrinks[row->timeline_row - 1] = 0;
	}
}

void next_peak_limit_savings(struct table *table)
{
	const struct timeline *timeline = table->timeline;
	if (!timeline || !timeline->rows->len || table->query.view != VIEW_PEAK)
		return;
	uint32_t peak = 0;
	while (peak < timeline->point_count && timeline->points[peak].kind != POINT_PEAK)
		peak++;
	if (peak == timeline->point_count)
		return;
	g_autofree int64_t *at_peak = g_new0(int64_t, timeline->rows->len);
	g_autofree double *shrinks = g_new0(double, timeline->rows->len);
	const GArray *parts = timeline->parts->pdata[peak];
	for (guint i = 0; i < parts->len; i++) {
		struct row_part part = g_array_index(parts, struct row_part, i);
		at_peak[part.row] = part.bytes;
	}
	struct phases phases = {timeline, peak, at_peak, shrinks};
	limit_totals(table, &phases);
	limit_rows(table, &phases);
}
