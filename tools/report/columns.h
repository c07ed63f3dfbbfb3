// The columns of a row, defined once for every format.
#pragma once

#include "analysis/table.h"

enum column_kind {
	COLUMN_COUNT,
	COLUMN_BYTES,
	COLUMN_NUMBER, // a line or a size: shown exactly, and never added up
	COLUMN_TEXT,
	COLUMN_FLAG,
};

struct cell {
	bool known;
	int64_t number;
	const char *text; // as the program named it: not yet safe to print
};

struct column {
	const char *key;   // in JSON and CSV
	const char *title; // for people
	enum column_kind kind;
	struct cell (*cell)(const struct row *row);
};

// The first FIGURE_COLUMNS read only row->figures, and so also describe totals.
#define FIGURE_COLUMNS 11
extern const struct column columns[];
extern const size_t column_count;

// The key must exist.
const struct column *column_named(const char *key);
// Safe for a terminal: "1.6 MB", "100,000", or "" when unknown.
char *column_text(const struct column *column, const struct row *row);
