// The rows that the browser lists: searched, sorted, and one of them selected.
#pragma once

#include "report/columns.h"

struct listing {
	struct table *table;
	char **headline;
	GPtrArray *rows;           // const struct row
	const struct column *sort; // NULL for the table's own rank
	bool reversed;
	GString *search;
	int selected;
};

struct listing listing_new(void);
void listing_clear(struct listing *listing);

// Takes the table, and frees the last one. A selection below the top follows its row.
void listing_set_table(struct listing *listing, struct table *table);
// Call after changing the search or the order. Selects the first row.
void listing_update(struct listing *listing);
void listing_move(struct listing *listing, int rows);
// NULL when the listing is empty.
const struct row *listing_selection(const struct listing *listing);
