#include "base/progress.h"
#include "report/diff_columns.h"
#include "report/report.h"
#include "report/safe_text.h"

#include <inttypes.h>
#include <string.h>

#define ROWS_PER_STEP 4096

struct csv {
	const struct report *report;
	GString *line;
	GHashTable *escaped; // by the address of the string
};

// Safe for a terminal, with quotes doubled.
static const char *escape(struct csv *csv, const char *text)
{
	char *escaped = g_hash_table_lookup(csv->escaped, text);
	if (!escaped) {
		g_autofree char *safe = safe_text(text);
		GString *doubled = g_string_new(safe);
		g_string_replace(doubled, "\"", "\"\"", 0);
		escaped = g_string_free(doubled, false);
		g_hash_table_insert(csv->escaped, (char *)text, escaped);
	}
	return escaped;
}

// A spreadsheet would run such a cell as a formula, quoted or not, unless an apostrophe leads.
static void open_text(struct csv *csv, const char *text)
{
	char first = text[strspn(text, " ")];
	text_append(csv->line, first && strchr("=+-@", first) ? "\"'" : "\"");
	text_append(csv->line, escape(csv, text));
}

static void put_findings(struct csv *csv, struct findings findings)
{
	for (uint32_t i = 0; i < findings.count; i++) {
		const struct finding *finding = &findings.list[i];
		g_string_append_printf(csv->line, "%s%s %s %" PRId64 ": %s%s", i ? " | " : "\"",
		                       finding->kind->name, certainty_names[finding->certainty],
		                       finding->saving_bytes, escape(csv, finding->text),
		                       i + 1 < findings.count ? "" : "\"");
	}
}

static void put_cells(struct csv *csv, const struct row *row, const struct column *list,
                      size_t count)
{
	for (const struct column *column = list; column < list + count; column++) {
		struct cell cell = row ? column->cell(row) : (struct cell){0};
		if (!row) {
			text_append(csv->line, column->key);
		} else if (column->kind == COLUMN_FINDINGS) {
			put_findings(csv, row->advice.findings);
		} else if (cell.known && column->kind == COLUMN_TEXT) {
			open_text(csv, cell.text);
			g_string_append_c(csv->line, '"');
		} else if (cell.known) {
			number_append(csv->line, cell.number);
		}
		g_string_append_c(csv->line, ',');
	}
}

static void put_stack(struct csv *csv, const struct row *row)
{
	const struct table *table = NULL;
	struct call call = report_row_site(csv->report, row, &table);
	open_text(csv, table_call_name(table, call));
	while (!call_is_root(call) &&
	       (call = call_caller(table->profile, call)).stack != STACK_WHOLE) {
		text_append(csv->line, " < ");
		text_append(csv->line, escape(csv, table_call_name(table, call)));
	}
	text_append(csv->line, "\",");
}

// Without a row, the titles.
static void write_line(struct csv *csv, const struct row *row, FILE *out)
{
	GString *line = g_string_truncate(csv->line, 0);
	put_cells(csv, row, columns, column_count);
	put_cells(csv, row, diff_columns, csv->report->before ? DIFF_COLUMNS : 0);
	if (csv->report->table->query.by == BY_STACK && row)
		put_stack(csv, row);
	else if (csv->report->table->query.by == BY_STACK)
		g_string_append(line, "stack,");
	line->str[line->len - 1] = '\n';
	fwrite(line->str, 1, line->len, out);
}

bool report_write_csv(FILE *out, const struct report *report, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GHashTable) escaped = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct csv csv = {report, line, escaped};
	size_t count = report_row_count(report);
	write_line(&csv, NULL, out);
	for (size_t i = 0; i < count && !ferror(out); i++) {
		if (i % ROWS_PER_STEP == 0)
			progress_step("writing rows", i, count);
		write_line(&csv, &g_array_index(report->table->rows, struct row, i), out);
	}
	return true;
}
