#include "report/row_grid.h"

#include "report/grid.h"
#include "report/row_label.h"
#include "report/text.h"

void row_grid_print(FILE *out, const struct report *report, const struct row *const *rows,
                    size_t row_count, const struct row_grid_column *chosen, size_t chosen_count)
{
	g_autofree struct grid_column *headings = g_new0(struct grid_column, chosen_count);
	g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < chosen_count; i++) {
		const struct column *column = chosen[i].column;
		if (!column)
			continue;
		char *title = g_ascii_strup(column->title, -1);
		g_ptr_array_add(titles, title);
		headings[i] = (struct grid_column){chosen[i].title ?: title,
		                                   column->kind == COLUMN_TEXT, chosen[i].spill};
	}
	struct grid *grid = grid_new(headings, chosen_count);
	for (size_t i = 0; i < row_count; i++) {
		for (size_t j = 0; j < chosen_count; j++) {
			bool repeated = chosen[j].spill &&
			                chosen[j].column == row_subject_column(report->table);
			grid_take(grid,
			          repeated || !chosen[j].column
			                  ? NULL
			                  : row_label(report->table, chosen[j].column, rows[i]));
		}
		if (report->table->query.by == BY_STACK) {
			const struct table *side = NULL;
			report_row_site(report, rows[i], &side);
			text_add_stack(grid, side, rows[i]->after ?: rows[i]->before ?: rows[i]);
		}
	}
	grid_print(grid, out);
}
