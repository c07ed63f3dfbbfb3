#include "analysis/grouping.h"
#include "analysis/ranking.h"
#include "analysis/type_label.h"
#include "report/columns.h"
#include "report/grid.h"
#include "report/row_grid.h"
#include "report/row_label.h"
#include "report/safe_text.h"
#include "report/text.h"

#include <inttypes.h>

#define STACK_LINES 12

char *text_site(const char *function, const struct frame *frame)
{
	if (frame && frame->file) {
		g_autofree char *file = g_path_get_basename(frame->file);
		return frame->line ? g_strdup_printf("%s  %s:%u", function, file, frame->line)
		                   : g_strdup_printf("%s  %s", function, file);
	}
	return g_strdup(function);
}

char *text_call(const struct table *table, struct call call)
{
	const char *name = table_call_name(table, call);
	if (call_is_root(call))
		return g_strdup(name);
	const struct frame *frame = call_frame(table->profile, call);
	const struct module *module = call_location(table->profile, call)->module;
	if (frame->function && !frame->file && module)
		return g_strdup_printf("%s  %s", name, module->name);
	return text_site(name, frame);
}

char *text_saving(const struct row *row)
{
	g_autofree char *bytes = bytes_text(row->advice.saving_bytes);
	return g_strconcat(advice_is_upper_bound(&row->advice) && row->advice.saving_bytes ? "<"
	                                                                                   : "",
	                   bytes, NULL);
}

char *text_change(const struct table *table, const struct row *row)
{
	GString *text = g_string_new(NULL);
	const struct figures *figures = &row->figures;
	if (table->query.view == VIEW_TOTAL && 2 * figures->short_lived_blocks >= figures->blocks)
		g_string_append_printf(text, "[%.0f%% short-lived] ",
		                       100.0 * (double)figures->short_lived_blocks /
		                               (double)figures->blocks);
	if (row_may_use_rounding(row))
		g_string_append(text, "[size asked: rounding may be in use] ");
	g_string_append(text, row->advice.text ?: "");
	return g_strchomp(g_string_free(text, false));
}

// What the row is of, which is never spilled.
char *text_subject(const struct table *table, const struct row *row)
{
	const struct grouping_rule *rule = table_grouping(table);
	const struct column *column = column_named(rule->column);
	if (column == column_named("function") && row->function)
		return text_site(row->function, row->frame);
	if (column == column_named("type") && row->type_name)
		return type_label(table, row);
	if (column->kind == COLUMN_TEXT)
		return g_strdup(column->cell(row).text ?: (table_audit(table) ? row->function : NULL) ?: rule->unnamed);
	if (row->min_requested == row->max_requested)
		return g_strdup_printf("%" PRIu64, row->min_requested);
	return g_strdup_printf("%" PRIu64 "-%" PRIu64, row->min_requested, row->max_requested);
}

void text_add_stack(struct grid *grid, const struct table *table, const struct row *row)
{
	struct call call = table_site(table, row->shares[0].bucket);
	int lines = 0;
	while (!call_is_root(call) && !call_is_root(call = call_caller(table->profile, call)))
		if (lines++ < STACK_LINES)
			grid_take_note(grid, text_call(table, call));
	if (lines > STACK_LINES)
		grid_take_note(grid, g_strdup_printf("and %d more frames", lines - STACK_LINES));
	if (call.stack == STACK_CUT)
		grid_take_note(grid, text_call(table, call));
}

static void print_rest(FILE *out, const struct table *table, const GPtrArray *shown)
{
	int64_t rest_bytes = table->totals.footprint_bytes;
	for (guint i = 0; i < shown->len; i++)
		rest_bytes -= ((const struct row *)shown->pdata[i])->figures.footprint_bytes;
	g_autofree char *rows = count_text(table->rows->len - shown->len);
	g_autofree char *bytes = bytes_text(rest_bytes);
	if (shown->len < table->rows->len)
		paragraph_print(out, 0, 2, "and %s more with %s; --top N shows them", rows, bytes);
}

// The figure that ranks the rows, unless it is shown anyway.
static const struct column *sort_column(const struct table *table)
{
	const char *key = table->query.sort ? table->query.sort->column : "saving_bytes";
	return g_str_equal(key, "saving_bytes") || g_str_equal(key, "footprint_bytes")
	               ? NULL
	               : column_named(key);
}

void text_print_rows(FILE *out, const struct table *table, const GPtrArray *rows)
{
	enum grouping by = table->query.by;
	const struct row_grid_column chosen[] = {
	        {column_named("number"), 0, NULL},
	        {column_named("saving_bytes"), 0, NULL},
	        {column_named("footprint_bytes"), 0, NULL},
	        {sort_column(table), 0, NULL},
	        {sort_column(table) == column_named("growth_bytes") ? column_named("keeps_growing")
	                                                            : NULL,
	         0, NULL},
	        {by == BY_OWNER ? column_named("retained_bytes") : NULL, 0, NULL},
	        {column_named("error"), 5, NULL},
	        {column_named("blocks"), 4, NULL},
	        {column_named("block_request"), by == BY_SIZE ? 0 : 3, NULL},
	        {column_named("block_round16"), 2, NULL},
	        {column_named("block_footprint"), 1, NULL},
	        {by == BY_SIZE ? column_named("site") : row_subject_column(table), 0, NULL},
	        {column_named(by == BY_TYPE ? "site" : "short_type"), 6, NULL},
	        {column_named("advice"), 7, NULL},
	};
	row_grid_print(out, &(struct report){.table = table}, (const struct row **)rows->pdata,
	               rows->len, chosen, G_N_ELEMENTS(chosen));
	print_rest(out, table, rows);
}

void text_print_mappings(FILE *out, const struct table *table, const GPtrArray *rows)
{
	const struct row_grid_column chosen[] = {
	        {column_named("number"), 0, NULL},
	        {column_named("resident_bytes"), 0, NULL},
	        {column_named("requested_bytes"), 0, "MAPPED"},
	        {column_named("blocks"), 2, "MAPPINGS"},
	        {row_subject_column(table), 0, NULL},
	        {column_named("module"), 1, NULL},
	};
	row_grid_print(out, &(struct report){.table = table}, (const struct row **)rows->pdata,
	               rows->len, chosen, G_N_ELEMENTS(chosen));
	print_rest(out, table, rows);
}

void text_print_classes(FILE *out, const struct table *table, size_t count, bool numbered)
{
	const struct row_grid_column chosen[] = {
	        {numbered ? column_named("number") : NULL, 0, NULL},
	        {numbered ? column_named("saving_bytes") : NULL, 0, NULL},
	        {row_subject_column(table), 0, "Objective-C"},
	        {column_named("footprint_bytes"), 3, NULL},
	        {sort_column(table), 0, NULL},
	        {column_named("blocks"), 0, "OBJECTS"},
	        {&class_columns[CLASS_INSTANCE], 0, NULL},
	        {&class_columns[CLASS_EXTRA], 0, NULL},
	        {&class_columns[CLASS_ROUNDING], 0, NULL},
	        {&class_columns[CLASS_ROUND16], 0, NULL},
	        {&class_columns[CLASS_PADDING], 1, NULL},
	        {&class_columns[CLASS_USABLE], 2, NULL},
	        {numbered ? column_named("advice") : NULL, 5, NULL},
	};
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	for (guint i = 0; rows->len < count && i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		if (row->type_name || numbered)
			g_ptr_array_add(rows, row);
	}
	row_grid_print(out, &(struct report){.table = table}, (const struct row **)rows->pdata,
	               rows->len, chosen, G_N_ELEMENTS(chosen));
	if (numbered)
		print_rest(out, table, rows);
}
