#include "report/series_text.h"

#include "analysis/timeline.h"
#include "base/number_text.h"
#include "report/grid.h"

#define CHART_CELLS 60

// Each cell has the highest footprint of its time. Returns the highest of all.
static int64_t fill_cells(const struct timeline *timeline, const struct series *series,
                          int64_t cells[CHART_CELLS])
{
	uint64_t cell_ns = timeline->points[timeline->point_count - 1].time_ns / CHART_CELLS + 1;
	int64_t bytes = SERIES_UNKNOWN, highest = 0;
	for (uint32_t cell = 0, next = 0; cell < CHART_CELLS; cell++) {
		cells[cell] = bytes;
		for (; next < timeline->point_count &&
		       timeline->points[next].time_ns / cell_ns <= cell;
		     next++) {
			bytes = series->bytes[next];
			cells[cell] = MAX(cells[cell], bytes);
		}
		highest = MAX(highest, cells[cell]);
	}
	return highest;
}

void series_text_print(FILE *out, const struct table *table, const struct row *row)
{
	static const char marks[] = "_.:-=+*#";
	const struct series *series = row->series;
	if (!series || !series->has_levels)
		return;
	const struct timeline *timeline = table->timeline;
	int64_t cells[CHART_CELLS], highest = fill_cells(timeline, series, cells);
	g_autofree char *first = bytes_text(series->first_bytes);
	g_autofree char *last = bytes_text(series->last_bytes);
	g_autofree char *top = bytes_text(highest);
	g_autofree char *end = duration_text(timeline->points[timeline->point_count - 1].time_ns);
	fputc('\n', out);
	paragraph_print(out, 0, 2, "Over time: %s%s early in the run, %s late, %s at most",
	                series->keeps_growing ? "keeps growing; " : "", first, last, top);
	fputs("  0 |", out);
	for (int i = 0; i < CHART_CELLS; i++) {
		double share = cells[i] > 0 ? (double)cells[i] / (double)highest : 0;
		fputc(cells[i] < 0 ? ' ' : marks[(int)(share * (double)(strlen(marks) - 1) + 0.5)],
		      out);
	}
	fprintf(out, "| %s\n", end);
}
