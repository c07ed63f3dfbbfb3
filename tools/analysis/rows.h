#pragma once

#include "analysis/table.h"

// Groups shares into the table's rows and totals. The table's shares become those of the rows.
void rows_build(struct table *table, const GArray *shares);

struct rank {
	int64_t first;
	int64_t second; // breaks ties
};

// Highest rank first. Equal rows keep their order.
void rows_sort(GArray *array, struct rank (*rank_of)(const struct row *row));
