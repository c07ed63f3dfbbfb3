#include "report/text.h"

#include "analysis/summary.h"
#include "analysis/table_build.h"
#include "report/grid.h"

#define SCREEN_ROWS 10
#define SCREEN_ROWS_WITH_CLASSES 6
#define CLASS_ROWS 20
#define SCREEN_LARGEST 3
#define SCREEN_CLASSES 5

static const char *empty_reason(const struct table *table)
{
	if (table->query.filter)
		return "No block matches the filter.";
	if (!table->complete || !table->processes->len)
		return "No block was recorded.";
	if (table->query.by == BY_MAPPING)
		return table->query.view == VIEW_TOTAL ? "The program mapped nothing itself."
		                                       : "No mapping was live. Try --view total.";
	if (table_is_now(table))
		return "No block is live.";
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
	bool with_classes = table->query.by == BY_SITE && table->rows->len && table->census.objects;
	size_t screenful = with_classes ? SCREEN_ROWS_WITH_CLASSES : SCREEN_ROWS;
	g_autoptr(GPtrArray) rows =
	        report->top ? summary_leading_rows(table, report->top, 0)
	                    : summary_leading_rows(table, screenful, SCREEN_LARGEST);
	if (!table->rows->len)
		paragraph_print(out, 0, 0, "%s", empty_reason(table));
	else if (table->query.by == BY_CLASS)
		text_print_classes(out, table, report->top ?: CLASS_ROWS, true);
	else if (table->query.by == BY_MAPPING)
		text_print_mappings(out, table, rows);
	else
		text_print_rows(out, table, rows);
	if (with_classes) {
		g_autoptr(Table) classes = table_regroup(table, BY_CLASS);
		fputc('\n', out);
		text_print_classes(out, classes, SCREEN_CLASSES, false);
	}
	fputc('\n', out);
	text_print_notes(out, report);
	return true;
}
