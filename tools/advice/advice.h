// What to change in each row, and what that saves.
#pragma once

#include "analysis/table.h"

// Gives each row its findings and advice, and the table the findings for its processes. Changes
// that save under a thousandth of the table's footprint are left out. Rows keep their order.
void advice_fill(struct table *table);

// The advice for one row, however little it saves. It lives as long as the table.
struct advice advice_for_row(const struct table *table, const struct row *row);
