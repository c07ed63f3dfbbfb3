// Which of a row's proposals become its advice.
#pragma once

#include "advice/search.h"

// Marks the best proposals that go together as advised, and prices them together. A sure saving
// comes before any upper bound, and that before what pays only elsewhere. Fills no findings.
struct advice choice_make(const struct table *table, const struct row *row, GArray *proposals);
// Nearly what the proposals from that index on save together, or else the best of them alone.
int64_t choice_best_saving(const struct table *table, const struct row *row, GArray *proposals,
                           guint first);
