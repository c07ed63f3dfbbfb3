// The kinds of finding.
#pragma once

#include "advice/search.h"

// The row's blocks have one type, or none has any.
typedef void row_finder(struct search *search, const struct row *row);
// For the table's processes as a whole.
typedef void process_finder(struct search *search);

row_finder find_members, find_duplicates, find_spare_capacity, find_small_container;
row_finder find_reorder, find_shave, find_use_slack, find_pool;

row_finder find_pinning;
process_finder find_trims, find_pinning_sites;

// False for most small rows, which spares gathering their lots.
bool kinds_may_find(const struct search *search, const struct row *row);
// The row has its lots.
void kinds_search_row(struct search *search, const struct row *row);
void kinds_search_processes(struct search *search);

// Whether any order of members can make such blocks smaller.
bool reordering_may_shrink(const struct table *table, const struct typing *typing);
// For search.reordering_savings. The caller frees it.
GHashTable *reordering_savings_by_type(const struct table *table);

// If most strings in that member are copies, what a set for so many costs beyond the
// table that their own row pays for; else -1. The lot is one of their holders.
int64_t interning_cost_bytes(const struct search *search, struct lot lot,
                             const struct member_use *use, uint64_t strings);
