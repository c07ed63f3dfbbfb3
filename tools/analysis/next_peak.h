// A saving is a fall in the peak of the whole run. Once the advice is followed, another moment may
// be the highest.
#pragma once

#include "analysis/table.h"

// Cuts the rows' savings down to what each alone gains, and sets table->next_peak if all of them
// together gain clearly less than they take from their own phase.
void next_peak_limit_savings(struct table *table);
