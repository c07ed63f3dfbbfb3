// What every format prints.
#pragma once

#include "analysis/flame.h"

#include <stdio.h>

struct report {
	const struct table *table;
	const char *capture; // the file's name as typed, for titles and hints
	size_t top;          // 0 when not given: every row, or in text a screenful
	enum weight weight;  // of folded stacks
	// In a diff, whose table holds differences; NULL otherwise.
	const struct table *before;
	const struct table *after;
};

// Write errors stay on the stream, where output_close() finds them.
typedef bool report_writer(FILE *out, const struct report *report, GError **error);

report_writer report_write_text;
report_writer report_write_json;
report_writer report_write_csv;
report_writer report_write_html;
report_writer report_write_pprof;
report_writer report_write_folded;

// The report's rows as they are in its table or, in a diff, on one of its sides: const struct row.
GPtrArray *report_side_rows(const struct report *report, const struct table *side);

// The site of one of the row's stacks, and the table that it is in: in a diff, one of the sides.
struct call report_row_site(const struct report *report, const struct row *row,
                            const struct table **table);

static inline size_t report_row_count(const struct report *report)
{
	size_t rows = report->table->rows->len;
	return report->top ? MIN(report->top, rows) : rows;
}
