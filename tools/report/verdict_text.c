#include "report/verdict_text.h"

#include "analysis/coverage.h"
#include "analysis/resident.h"
#include "report/diff_text.h"
#include "report/grid.h"
#include "report/row_grid.h"
#include "report/row_label.h"
#include "report/safe_text.h"
#include "report/text.h"

static const char *const budget_titles[BUDGET_KINDS] = {"footprint", "slack", "growth",
                                                        "unreachable", "max RSS"};
static const char *const budget_columns[BUDGET_KINDS] = {
        "footprint_bytes", "slack_bytes", "footprint_bytes", "unreachable_bytes", "resident_bytes"};

static void print_culprits(FILE *out, const struct verdict *verdict, const struct report *report)
{
	const struct row_grid_column chosen[] = {
	        {column_named(budget_columns[verdict->kind]), 0,
	         verdict->kind == BUDGET_GROWTH ? "GROWTH" : NULL},
	        {column_named("blocks"), 1, NULL},
	        {row_subject_column(report->table), 0,
	         report->table->query.by == BY_SIZE ? "SIZE" : NULL},
	        {column_named("type"), 2, NULL},
	};
	size_t count = MIN(report->top, verdict->culprits->len);
	row_grid_print(out, report, (const struct row **)verdict->culprits->pdata, count, chosen,
	               G_N_ELEMENTS(chosen));
	if (count < verdict->culprits->len)
		paragraph_print(out, 0, 2, "and %zu more; --top N shows them",
		                verdict->culprits->len - count);
	fputc('\n', out);
}

void verdict_print(FILE *out, const struct verdict *verdict, const struct report *report)
{
	g_autofree char *actual = verdict->kind == BUDGET_GROWTH
	                                  ? signed_bytes_text(verdict->actual_bytes)
	                                  : bytes_text(verdict->actual_bytes);
	g_autofree char *allowed = bytes_text(verdict->allowed_bytes);
	g_autofree char *base = bytes_text(verdict->base_bytes);
	g_autoptr(GString) line = g_string_new(NULL);
	g_string_printf(line, "%s: %s %s is ", verdict->culprits ? "FAIL" : "pass",
	                budget_titles[verdict->kind], actual);
	if (verdict->culprits) {
		g_autofree char *excess =
		        bytes_text(verdict->actual_bytes - verdict->allowed_bytes);
		g_string_append_printf(line, "%s over", excess);
	} else {
		g_string_append(line, "within");
	}
	g_string_append_printf(line, " the budget of %s", allowed);
	if (verdict->limit.relative)
		g_string_append_printf(line, " (%g%% of %s)", verdict->limit.percent, base);
	paragraph_print(out, 0, 2, "%s", line->str);
	g_autofree char *account =
	        verdict->kind == BUDGET_RSS ? moment_text(resident_at_most(report->table)) : NULL;
	if (account && verdict->culprits)
		paragraph_print(out, 2, 4, "%s", account);
	const char *doubt = coverage_doubt_of_leaks(report->table);
	if (verdict->kind == BUDGET_UNREACHABLE && verdict->culprits && doubt)
		paragraph_print(out, 2, 4, "It may be that some of this %s.", doubt);
	if (verdict->culprits)
		print_culprits(out, verdict, report);
}

void verdict_print_basis(FILE *out, const struct report *report)
{
	g_auto(GStrv) headline = text_headline(report->after ?: report->table);
	paragraph_print(out, 0, 4, "%s", headline[0]);
	text_print_warnings(out, report->table);
}
