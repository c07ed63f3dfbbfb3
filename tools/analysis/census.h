#pragma once

#include "analysis/table.h"

// Fills the table's census and wrappers, in one pass over its shares.
// The shares have one bucket each. In the order of their stacks, they are counted fastest.
void census_take(struct table *table, const GArray *shares);
