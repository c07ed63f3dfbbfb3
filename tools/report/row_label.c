#include "report/row_label.h"

#include "report/text.h"

#include <inttypes.h>

const struct column *row_subject_column(const struct table *table)
{
	static const char *const keys[GROUPING_COUNT] = {
	        [BY_SITE] = "function",      [BY_TYPE] = "type",     [BY_CLASS] = "type",
	        [BY_SIZE] = "min_requested", [BY_MODULE] = "module", [BY_STACK] = "function",
	};
	return column_named(keys[table->query.by]);
}

static char *subject_label(const struct table *table, const struct row *row)
{
	if (table->query.by == BY_CLASS)
		return g_strdup(row->type_name ?: "(not objects)");
	if (table->query.by != BY_SIZE)
		return text_subject(table, row);
	if (row->min_requested == row->max_requested)
		return g_strdup_printf("%" PRIu64, row->min_requested);
	return g_strdup_printf("%" PRIu64 "-%" PRIu64, row->min_requested, row->max_requested);
}

static bool is_figure(const struct column *column)
{
	for (size_t i = 0; i < FIGURE_COLUMNS; i++)
		if (column == &columns[i])
			return true;
	return false;
}

char *row_label(const struct table *table, const struct column *column, const struct row *row)
{
	bool difference = row->before || row->after;
	struct cell cell = column->cell(row);
	if (column == row_subject_column(table))
		return subject_label(table, row);
	if (!difference && g_str_equal(column->key, "advice"))
		return text_change(table, row);
	if (!difference && g_str_equal(column->key, "saving_bytes"))
		return text_saving(row);
	if (cell.known && g_str_equal(column->key, "predicted_saving_bytes"))
		return text_saving(row->before);
	g_autofree char *text = column_text(column, row);
	bool rise = difference && cell.number > 0 && is_figure(column);
	return g_strconcat(rise ? "+" : "", text, NULL);
}
