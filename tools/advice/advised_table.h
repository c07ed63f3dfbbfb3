#pragma once

#include "analysis/summary.h"

// The table as every command shows and numbers it: with advice, ranked by saving.
struct table *advised_table_build(const struct profile *profile, const struct query *query,
                                  GError **error);

// With the savings of the same blocks by site. Coarser rows mix changes of different certainty, and
// finer ones fall below what is worth telling, but a heap has one headline.
struct summary advised_summary(const struct table *table);
