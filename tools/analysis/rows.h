#pragma once

#include "analysis/table.h"

// Groups shares into the table's rows and totals. The table's shares become those of the rows.
void rows_build(struct table *table, const GArray *shares);

// struct row, of some of the table's shares. The rows point into sorted, which has room for all.
GArray *rows_group(const struct table *table, enum grouping by, const struct share *shares,
                   uint32_t count, struct share *sorted);
