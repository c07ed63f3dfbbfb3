#pragma once

#include "analysis/table.h"

// The table as every command shows and numbers it: with advice, ranked by saving.
struct table *advised_table_build(const struct profile *profile, const struct query *query,
                                  GError **error);
