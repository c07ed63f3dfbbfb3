// Rows as an aligned table of chosen columns.
#pragma once

#include "report/columns.h"
#include "report/report.h"

struct row_grid_column {
	const struct column *column; // NULL to leave it out
	int spill;                   // as in struct grid_column
	const char *title;           // as printed; NULL for the column's own, in capitals
};

// The rows are the report's. In a table by stack, each is followed by its nearest callers.
// A column that may spill is left out if it repeats the subject.
void row_grid_print(FILE *out, const struct report *report, const struct row *const *rows,
                    size_t row_count, const struct row_grid_column *chosen, size_t chosen_count);
