#pragma once

#include "analysis/table.h"

// The rows have no advice yet. The profile must outlive the table.
struct table *table_build(const struct profile *profile, const struct query *query, GError **error);
// The same blocks in other rows, for less than a new table costs. The source must outlive it.
struct table *table_regroup(const struct table *source, enum grouping by);
