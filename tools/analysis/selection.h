// Which processes and buckets a query covers.
#pragma once

#include "analysis/table.h"

// Fills table->processes.
bool selection_choose_processes(struct table *table, GError **error);
// struct share: the selected processes' buckets that are in the view and pass the filter.
GArray *selection_collect_shares(const struct table *table);
// For each struct share, whether it passes the filter.
bool *selection_passes(const struct table *table, const GArray *shares);
