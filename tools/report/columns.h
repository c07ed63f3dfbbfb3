// The columns of a row, defined once for every format.
#pragma once

#include "analysis/table.h"

enum column_kind {
	COLUMN_COUNT,
	COLUMN_BYTES,
	COLUMN_NUMBER, // a line or a size: shown exactly, and never added up
	COLUMN_TEXT,
	COLUMN_FLAG,
	COLUMN_FINDINGS, // the cell is their number: each format writes them in its own way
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
	// As people read it, not yet safe; NULL for the cell as it is.
	char *(*label)(const struct table *table, const struct row *row);
	const char *meaning; // may be NULL
	bool in_tables;      // the page shows it wherever it is known
};

// A column from its key, title, kind and cell, and any further members by name.
#define COLUMN(name, words, unit, ...) \
	{ \
		name, words, COLUMN_##unit, .cell = __VA_ARGS__ \
	}

// The first FIGURE_COLUMNS read only row->figures, and so also describe totals.
#define FIGURE_COLUMNS (sizeof(struct figures) / sizeof(int64_t))
extern const struct column columns[];
extern const size_t column_count;

// Those that only people read, such as the sizes of one block. Ends with a column without a key.
extern const struct column block_columns[];

// Those of one Objective-C object.
enum {
	CLASS_INSTANCE,
	CLASS_EXTRA,
	CLASS_ROUNDING,
	CLASS_ROUND16,
	CLASS_PADDING,
	CLASS_USABLE,
	CLASS_COLUMN_COUNT
};
extern const struct column class_columns[CLASS_COLUMN_COUNT];

// The key must exist in one of the two lists.
const struct column *column_named(const char *key);
// Safe for a terminal: "1.6 MB", "100,000", or "" when unknown.
char *column_text(const struct column *column, const struct row *row);
