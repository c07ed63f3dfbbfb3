#include "report/diff_text.h"

#include "analysis/credit.h"
#include "analysis/diff.h"
#include "report/diff_columns.h"
#include "report/grid.h"
#include "report/lines.h"
#include "report/row_grid.h"
#include "report/row_label.h"
#include "report/safe_text.h"
#include "report/text.h"

#include <stdlib.h>

#define SCREEN_ROWS 12
#define NOTABLE_PART 1000

static char *view_title(const struct table *table)
{
	static const char *const titles[] = {"peak heap", "live at exit", "allocated over the run"};
	if (table->query.by == BY_MAPPING)
		return g_strconcat("own mappings ", table_moment(table), NULL);
	if (table_audit(table))
		return g_strdup(table_audit(table) == AUDIT_COUNTED ? "counted blocks"
		                                                    : "one object of each class");
	return g_strdup(table_is_now(table) ? "heap now" : titles[table->query.view]);
}

char *signed_bytes_text(int64_t bytes)
{
	g_autofree char *text = bytes_text(bytes);
	return g_strconcat(bytes > 0 ? "+" : "", text, NULL);
}

char *diff_headline(const struct report *report)
{
	const struct table *changes = report->table;
	int64_t base = report->before->totals.footprint_bytes;
	g_autofree char *before = bytes_text(base);
	g_autofree char *after = bytes_text(report->after->totals.footprint_bytes);
	g_autofree char *change = signed_bytes_text(changes->totals.footprint_bytes);
	g_autofree char *title = view_title(changes);
	GString *line = g_string_new(NULL);
	if (changes->processes->len == 1)
		g_string_printf(line,
		                "%s: ", ((struct process *)changes->processes->pdata[0])->program);
	g_string_append_printf(line, "%s %s -> %s (%s", title, before, after,
	                       changes->totals.footprint_bytes ? change : "no change");
	if (base && changes->totals.footprint_bytes)
		g_string_append_printf(line, ", %+.1f%%",
		                       100.0 * (double)changes->totals.footprint_bytes /
		                               (double)base);
	g_string_append_printf(line, "), %s%s", changes->query.model ? "modelled on " : "",
	                       changes->allocator);
	if (changes->query.filter)
		g_string_append_printf(line, ", only '%s'", changes->query.filter);
	return g_string_free(line, false);
}

static void print_totals(FILE *out, const struct table *changes)
{
	static const char *const keys[] = {"blocks", "requested_bytes", "padding_bytes",
	                                   "slack_bytes", "overhead_bytes"};
	struct row totals = {.figures = changes->totals, .after = &totals};
	g_autoptr(GString) line = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		const struct column *column = column_named(keys[i]);
		g_autofree char *title = g_ascii_strdown(column->title, -1);
		g_autofree char *change = row_label(changes, column, &totals);
		if (*change)
			g_string_append_printf(line, "%s%s %s", i ? " | " : "", title, change);
	}
	paragraph_print(out, 2, 4, "%s", line->str);
}

static void print_savings(FILE *out, const struct table *changes)
{
	struct savings savings = credit_savings(changes);
	if (!savings.rows)
		return;
	g_autoptr(GString) line = g_string_new(NULL);
	g_string_printf(line, "advice followed in %s row%s: predicted %s%s, obtained %s",
	                as_count(savings.rows).text, savings.rows == 1 ? "" : "s",
	                savings.upper_bound ? "at most " : "",
	                as_bytes(savings.predicted_bytes).text,
	                as_bytes(savings.obtained_bytes).text);
	if (savings.moved_bytes)
		g_string_append_printf(line, " (%s more moved to other rows)",
		                       as_bytes(savings.moved_bytes).text);
	paragraph_print(out, 2, 4, "%s", line->str);
}

// Only what is news: that the row came or went, or what became of its advice.
static struct cell remark(const struct row *row)
{
	if (!row->before || !row->after)
		return diff_columns[DIFF_STATUS].cell(row);
	const char *text = credit_followed_text(row);
	if (!text && row->before->advice.saving_bytes && row->figures.blocks)
		text = row->figures.blocks < 0 ? "fewer blocks; advice not followed"
		                               : "more blocks; advice not followed";
	return (struct cell){text != NULL, 0, text};
}

// Unless rows are asked for by number, those that are lost beside the first are left out.
static bool is_notable(const struct report *report, const struct row *row)
{
	const struct row *first = &g_array_index(report->table->rows, struct row, 0);
	bool reordered = advice_finding(&row->advice, "reorder") &&
	                 row->figures.padding_bytes < 0 && !row->figures.blocks;
	return report->top || report->table->query.sort || reordered || row->followed ||
	       llabs(row->figures.footprint_bytes) >=
	               (llabs(first->figures.footprint_bytes) + NOTABLE_PART - 1) / NOTABLE_PART;
}

static void print_rows(FILE *out, const struct report *report)
{
	const struct table *changes = report->table;
	const struct row_grid_column chosen[] = {
	        {column_named("footprint_bytes"), 0, "CHANGE"},
	        {&diff_columns[DIFF_BEFORE], 1, NULL},
	        {column_named("blocks"), 2, changes->query.by == BY_MAPPING ? "MAPPINGS" : NULL},
	        {&diff_columns[DIFF_PREDICTED], 0, NULL},
	        {&diff_columns[DIFF_OBTAINED], 0, NULL},
	        {row_subject_column(changes), 0, changes->query.by == BY_SIZE ? "SIZE" : NULL},
	        {column_named("type"), 3, NULL},
	        {&(struct column)COLUMN("remark", "Note", TEXT, remark), 4, NULL},
	};
	size_t limit = report->top ?: SCREEN_ROWS;
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	int64_t more_rows = 0;
	int64_t more_bytes = 0;
	for (uint32_t i = 0; i < changes->rows->len; i++) {
		struct row *row = &g_array_index(changes->rows, struct row, i);
		if (!diff_row_changed(row))
			break;
		if (rows->len < limit && is_notable(report, row)) {
			g_ptr_array_add(rows, row);
			continue;
		}
		more_rows++;
		more_bytes += row->figures.footprint_bytes;
	}
	if (!rows->len) {
		paragraph_print(out, 0, 0,
		                changes->rows->len ? "No row changed."
		                                   : "Neither capture has such blocks.");
		return;
	}
	row_grid_print(out, report, (const struct row **)rows->pdata, rows->len, chosen,
	               G_N_ELEMENTS(chosen));
	g_autofree char *count = count_text(more_rows);
	g_autofree char *bytes = signed_bytes_text(more_bytes);
	if (more_rows)
		paragraph_print(out, 0, 2, "and %s more changed, by %s in all; --top N shows them",
		                count, bytes);
}

bool report_write_diff_text(FILE *out, const struct report *report, G_GNUC_UNUSED GError **error)
{
	g_autofree char *headline = diff_headline(report);
	paragraph_print(out, 0, 4, "%s", headline);
	if (report->table->query.by != BY_MAPPING)
		print_totals(out, report->table);
	print_savings(out, report->table);
	text_print_warnings(out, report->table);
	fputc('\n', out);
	print_rows(out, report);
	text_print_notes(out, report);
	return true;
}
