#include "advice/advised_table.h"

#include "advice/advice.h"

struct table *advised_table_build(const struct profile *profile, const struct query *query,
                                  GError **error)
{
	struct table *table = table_build(profile, query, error);
	if (table) {
		advice_fill(table);
		table_sort(table);
	}
	return table;
}
