// The headline of a table: where its footprint goes, and how far to trust it.
#pragma once

#include "analysis/table.h"

struct summary {
	// These five add up to the footprint.
	int64_t data_bytes;
	int64_t padding_bytes;
	int64_t rounding_bytes;
	int64_t header_bytes;        // the allocator's
	int64_t object_header_bytes; // the Objective-C runtime's
	int64_t saving_bytes;        // of all advice that is not an upper bound
	int64_t untouched_bytes;
	// Of the selected processes.
	int64_t max_rss_bytes; // 0 when unknown
	int64_t peak_error_bytes;
};

struct summary summary_of(const struct table *table);

// struct zone_objects: one for each class of the selected processes, the most numerous first.
GArray *summary_zone_objects(const struct table *table);

// The indexes (guint) of the first rows. The largest few are among them, whatever their rank.
GArray *summary_leading_rows(const struct table *table, size_t count, size_t largest);
