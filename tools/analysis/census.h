#pragma once

#include "analysis/table.h"

// Fills the table's census and wrappers, in one pass over its shares.
void census_take(struct table *table);
