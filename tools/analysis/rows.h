#pragma once

#include "analysis/table.h"

// Groups the table's whole shares into its rows, shares and totals.
void rows_build(struct table *table);

// struct row, of some of the table's shares. The rows point into sorted, which has room for all.
GArray *rows_group(const struct table *table, enum grouping by, const struct share *shares,
                   uint32_t count, struct share *sorted);

// For each struct share, whether or not it is in the view, the index of its row. The rows get
// only their names.
uint32_t *rows_number(const struct table *table, enum grouping by, const GArray *shares,
                      GArray *rows);
