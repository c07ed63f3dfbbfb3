// A capture may have a million buckets that differ only in their stacks. One share stands for all
// of those, so that grouping and advice take as long as there are kinds of block.
#pragma once

#include "analysis/table.h"

// struct share: one for each set of those that are alike and have one site, in the order of their
// first. In a table by stack, one for each. The table keeps their stacks.
GArray *alike_merge(struct table *table, const GArray *shares);
