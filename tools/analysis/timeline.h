// The table's rows over time. Figures are as measured, whatever the table's model.
#pragma once

#include "analysis/table.h"

// Sets table->timeline, unless no process has one, and the rows' series and timeline_row.
// earlier is that of a table with the same blocks, or NULL.
void timeline_fill(struct table *table, const struct timeline *earlier);

// Whether a row keeps growing. The timeline may be NULL.
bool timeline_has_growth(const struct timeline *timeline);
// The latest known; 0 if there is none.
uint64_t timeline_last_rss_bytes(const struct timeline *timeline);
// struct row: the sites at a point that has parts, largest first, with only a footprint and names.
GArray *timeline_sites_at(const struct table *table, uint32_t point);
