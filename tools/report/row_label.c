#include "report/row_label.h"

#include "analysis/grouping.h"
#include "analysis/type_label.h"
#include "report/text.h"

const struct column *row_subject_column(const struct table *table)
{
	return column_named(table_grouping(table)->column);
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
	if (column->label)
		return column->label(table, row);
	bool difference = row->before || row->after;
	struct cell cell = column->cell(row);
	if (column == row_subject_column(table))
		return text_subject(table, row);
	if (row->type_name && g_str_equal(column->key, "type"))
		return type_label(table, row);
	if (!difference && g_str_equal(column->key, "advice"))
		return text_change(table, row);
	if (!difference && g_str_equal(column->key, "saving_bytes"))
		return text_saving(row);
	g_autofree char *text = column_text(column, row);
	bool rise = difference && cell.number > 0 && is_figure(column);
	return g_strconcat(rise ? "+" : "", text, NULL);
}
