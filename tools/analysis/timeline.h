// The table's rows over time. Figures are as measured, whatever the table's model.
#pragma once

#include "analysis/table.h"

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

// Sets table->timeline, unless no process has one, and the rows' series and timeline_row.
void timeline_fill(struct table *table);
void timeline_free(struct timeline *timeline);

// Whether a row keeps growing. The timeline may be NULL.
bool timeline_has_growth(const struct timeline *timeline);
// The latest known; 0 if there is none.
uint64_t timeline_last_rss_bytes(const struct timeline *timeline);
// struct row: the sites at a point that has parts, largest first, with only a footprint and names.
GArray *timeline_sites_at(const struct table *table, uint32_t point);
