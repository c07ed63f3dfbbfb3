// What to change in each row, and what that saves.
#pragma once

#include "analysis/table.h"

// Gives each row one change at most, so that savings add up. Changes that save under a thousandth
// of the table's footprint are left out. Rows keep their order.
void advice_fill(struct table *table);

// The change for one row, however little it saves. The text lives as long as the table.
struct advice advice_for_row(const struct table *table, const struct row *row);

// The most that carving the row's blocks from larger ones could save, instead of following its
// advice. 0 when that is little, or cannot be done.
int64_t advice_pooling_bound(const struct table *table, const struct row *row);
