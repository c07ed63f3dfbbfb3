#include "report/report.h"

struct call report_row_site(const struct report *report, const struct row *row,
                            const struct table **table)
{
	*table = row->after ? report->after : row->before ? report->before : report->table;
	row = row->after ?: row->before ?: row;
	return table_site(*table, row->shares[0].bucket);
}
