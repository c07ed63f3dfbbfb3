// The orders that rows can be put in.
#pragma once

#include "analysis/table.h"

// A saving of less than this part of the heap does not lift its row above larger ones.
#define MATTERING_PART 200

struct sort_key {
	const char *name;   // as on the command line
	const char *column; // the key of the column that shows it
	int64_t (*value)(const struct row *row);
};

// Ends with a key that has no name.
extern const struct sort_key sort_keys[];

bool saving_matters(const struct table *table, int64_t saving_bytes);

// Puts the rows in the query's order, after their advice or figures changed.
void table_sort(struct table *table);

struct rank {
	int64_t first;
	int64_t second; // breaks ties
};

typedef struct rank row_ranker(const struct table *table, const struct row *row);

// Highest rank first. Equal rows keep their order.
void rows_sort(GArray *array, row_ranker *rank_of, const struct table *table);
