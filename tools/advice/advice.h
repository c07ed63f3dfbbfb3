// What to change in each row, and what that saves.
#pragma once

#include "analysis/table.h"

// Gives each row the one change that saves most, so that savings add up. Rows keep their order.
void advice_fill(struct table *table);
