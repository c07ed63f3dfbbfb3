#include "report/text.h"

#include "analysis/summary.h"
#include "analysis/table_build.h"
#include "report/grid.h"

#define SCREEN_LINES 32
#define SCREEN_ROWS 10
#define SCREEN_LARGEST 3
#define LEAST_ROWS (SCREEN_LARGEST + 1)
#define SCREEN_CLASSES 5
#define LEAST_CLASSES 2
#define CLASS_ROWS 20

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

struct screen {
	const struct report *report;
	char **headline;
	const struct table *classes; // NULL without objects
	size_t rows;
	size_t class_rows;
};

static void print_screen(FILE *out, const struct screen *screen)
{
	const struct report *report = screen->report;
	const struct table *table = report->table;
	for (char **line = screen->headline; *line; line++)
		paragraph_print(out, line == screen->headline ? 0 : 2, 4, "%s", *line);
	text_print_warnings(out, table);
	fputc('\n', out);
	g_autoptr(GPtrArray) rows =
	        report->top ? summary_leading_rows(table, report->top, 0)
	                    : summary_leading_rows(table, screen->rows, SCREEN_LARGEST);
	if (!table->rows->len)
		paragraph_print(out, 0, 0, "%s", empty_reason(table));
	else if (table->query.by == BY_CLASS && table_audit(table))
		text_print_audit(out, table, report->top ?: CLASS_ROWS);
	else if (table->query.by == BY_CLASS)
		text_print_classes(out, table, report->top ?: CLASS_ROWS, true);
	else if (table->query.by == BY_MAPPING)
		text_print_mappings(out, table, rows);
	else
		text_print_rows(out, table, rows);
	if (screen->classes) {
		fputc('\n', out);
		text_print_classes(out, screen->classes, screen->class_rows, false);
	}
	fputc('\n', out);
	text_print_notes(out, report);
}

static size_t count_lines(const struct screen *screen)
{
	g_autofree char *text = NULL;
	size_t bytes = 0, lines = 0;
	FILE *out = open_memstream(&text, &bytes);
	print_screen(out, screen);
	fclose(out);
	for (size_t i = 0; i < bytes; i++)
		lines += text[i] == '\n';
	return lines;
}

// Whichever table is further above its least gives up a row. Warnings never give way.
static void fit_screen(struct screen *screen)
{
	while (count_lines(screen) > SCREEN_LINES) {
		size_t spare_classes = screen->classes ? screen->class_rows - LEAST_CLASSES : 0;
		if (screen->rows - LEAST_ROWS > spare_classes)
			screen->rows--;
		else if (spare_classes)
			screen->class_rows--;
		else
			return;
	}
}

bool report_write_text(FILE *out, const struct report *report, G_GNUC_UNUSED GError **error)
{
	const struct table *table = report->table;
	bool is_first_screen = table->query.by == BY_SITE;
	g_auto(GStrv) headline = text_headline(table);
	g_autoptr(Table) classes = is_first_screen && table->rows->len && table->census.objects
	                                   ? table_regroup(table, BY_CLASS)
	                                   : NULL;
	struct screen screen = {report, headline, classes, SCREEN_ROWS, SCREEN_CLASSES};
	if (is_first_screen && !report->top)
		fit_screen(&screen);
	print_screen(out, &screen);
	return true;
}
