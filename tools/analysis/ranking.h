// The orders that rows can be put in.
#pragma once

#include "analysis/table.h"

struct sort_key {
	const char *name;   // as on the command line
	const char *column; // the key of the column that shows it
	int64_t (*value)(const struct row *row);
};

// Ends with a key that has no name.
extern const struct sort_key sort_keys[];

// Puts the rows in the query's order, after their advice or figures changed.
void table_sort(struct table *table);

struct rank {
	int64_t first;
	int64_t second; // breaks ties
};

typedef struct rank row_ranker(const struct row *row, const struct sort_key *key);

// Highest rank first. Equal rows keep their order.
void rows_sort(GArray *array, row_ranker *rank_of, const struct sort_key *key);
