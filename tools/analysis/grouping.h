// The ways to divide blocks into rows.
#pragma once

#include "analysis/table.h"

#define ROW_KEY_WORDS 6

struct row_key {
	uint64_t words[ROW_KEY_WORDS];
	size_t count;
};

struct grouping_rule {
	const char *name;    // as on the command line
	const char *title;   // of the page's table
	const char *column;  // the key of the column that names a row
	const char *unnamed; // for the row in which that column is unknown
	// Takes the row that one share would make, and may drop from it what the grouping ignores.
	// Shares with equal keys go into one row. NULL for a row to each stack.
	struct row_key (*key_of)(struct row *row);
	bool on_page; // the page has this table, whichever grouping was asked for
	// What diff matches rows by, unless row_match.c has a better way for the grouping.
	const char *(*name_of)(const struct row *row);
};

extern const struct grouping_rule groupings[GROUPING_COUNT];

// The rule that names the table's rows.
static inline const struct grouping_rule *table_grouping(const struct table *table)
{
	return &groupings[table->is_walked && table->query.by == BY_SITE ? BY_OWNER
	                                                                 : table->query.by];
}
