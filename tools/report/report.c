#include "report/report.h"

struct call report_row_site(const struct report *report, const struct row *row,
                            const struct table **table)
{
	*table = row->after ? report->after : row->before ? report->before : report->table;
	row = row->after ?: row->before ?: row;
	return table_site(*table, row->shares[0].bucket);
}

GPtrArray *report_side_rows(const struct report *report, const struct table *side)
{
	GPtrArray *rows = g_ptr_array_new();
	for (size_t i = 0; i < report_row_count(report); i++) {
		const struct row *row = &g_array_index(report->table->rows, struct row, i);
		if (side != report->table)
			row = side == report->before ? row->before : row->after;
		if (row)
			g_ptr_array_add(rows, (void *)row);
	}
	return rows;
}
