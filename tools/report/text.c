#include "report/text.h"

#include "analysis/summary.h"
#include "report/grid.h"

#define SCREEN_ROWS 10
#define SCREEN_CLASSES 6

static const char *empty_reason(const struct table *table)
{
	if (table->query.filter)
		return "No block matches the filter.";
	if (!table->complete || !table->processes->len)
		return "No block was recorded.";
	return table->query.view == VIEW_EXIT ? "No leaks: every block was freed."
	                                      : "The heap was not used.";
}

bool report_write_text(FILE *out, const struct report *report, G_GNUC_UNUSED GError **error)
{
	const struct table *table = report->table;
	g_auto(GStrv) headline = text_headline(table);
	for (char **line = headline; *line; line++)
		paragraph_print(out, line == headline ? 0 : 2, 4, "%s", *line);
	text_print_warnings(out, table);
	fputc('\n', out);
	size_t rows = report->top ?: SCREEN_ROWS;
	if (!table->rows->len)
		paragraph_print(out, 0, 0, "%s", empty_reason(table));
	else if (table->query.by == BY_CLASS)
		text_print_classes(out, table, report->top ?: 2 * SCREEN_ROWS, true);
	else
		text_print_rows(out, table, rows);
	if (table->query.by == BY_SITE && table->rows->len && summary_of(table).objects) {
		g_autoptr(Table) classes = table_regroup(table, BY_CLASS);
		fputc('\n', out);
		text_print_classes(out, classes, SCREEN_CLASSES, false);
	}
	fputc('\n', out);
	text_print_notes(out, report);
	return true;
}
