// The headline of a table: what can be saved, and how far to trust it.
#pragma once

#include "analysis/table.h"

struct summary {
	int64_t saving_bytes[CERTAINTY_COUNT]; // of the rows' advice
	int64_t untouched_bytes;
	// Of the selected processes.
	int64_t max_rss_bytes; // 0 when unknown
	int64_t peak_error_bytes;
	bool was_read;
	int64_t read_heap_bytes; // the heaps, when they were read
	double coverage;         // the share of that which was
};

struct summary summary_of(const struct table *table);

// struct zone_objects: one for each class of the selected processes, the most numerous first.
GArray *summary_zone_objects(const struct table *table);

// const struct row: the first rows. The largest few are among them, whatever their rank.
GPtrArray *summary_leading_rows(const struct table *table, size_t count, size_t largest);
