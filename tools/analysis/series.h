// Rows over time: the data that timeline.c fills in.
#pragma once

#include "model/profile.h"

#define SERIES_UNKNOWN (-1)

// A row's footprint over time.
struct series {
	int64_t *bytes;  // at each point of the timeline, or SERIES_UNKNOWN
	bool has_levels; // there were enough polls for the following
	// Its usual footprint in the first and in the last eighth of the run.
	int64_t first_bytes;
	int64_t last_bytes;
	bool keeps_growing;
};

// A row's footprint at a point.
struct row_part {
	uint32_t row; // in the timeline's rows
	int64_t bytes;
};

struct timeline {
	const struct process *process; // the largest of the table's
	const struct timeline_point *points;
	uint32_t point_count;
	// The rest is empty if the table has several processes.
	GArray *rows;      // struct row: only names, and series. Some are not in the table's view.
	GPtrArray *parts;  // for each point a GArray of struct row_part, or NULL if unknown
	GPtrArray *shares; // the same of struct timed_share
};

struct timed_share {
	const struct bucket *bucket;
	int64_t bytes;
};

void timeline_free(struct timeline *timeline);

// Fills in the rest from the bytes.
void series_measure(struct series *series, const struct process *process);

// The series may be NULL.
static inline int64_t series_growth_bytes(const struct series *series)
{
	return series ? series->last_bytes - series->first_bytes : 0;
}
