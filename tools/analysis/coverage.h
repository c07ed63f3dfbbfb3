// Whether a capture holds all that a budget is about.
#pragma once

#include "analysis/table.h"

// A process that crashed or was killed, or whose end nobody saw; NULL if there is none. Without
// --process any in the capture counts, since it might have become the largest.
const struct process *coverage_cut_short(const struct table *table);
// Whether the filter may miss blocks, as their stacks were recorded without some of their calls.
bool coverage_filter_may_miss(const struct table *table);
// The private memory of the selected processes that is not in malloc's blocks, at its peak. Only
// processes count in which that is most of it. With a baseline, it is the growth beyond noise.
int64_t coverage_outside_malloc_bytes(const struct table *table, const struct table *baseline);
// What else may be true of blocks that seem unreachable, such as "is held only in..."; or NULL.
const char *coverage_doubt_of_leaks(const struct table *table);
// Names the processes that crashed, and the first or a selected one that any signal ended.
void coverage_warn_of_signals(struct table *table);
