#pragma once

#include "analysis/table.h"

// Groups shares into the table's rows and totals. The table's shares become those of the rows.
void rows_build(struct table *table, const GArray *shares);
