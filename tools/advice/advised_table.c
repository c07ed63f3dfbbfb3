#include "advice/advised_table.h"

#include "advice/advice.h"
#include "analysis/notes.h"
#include "analysis/ranking.h"
#include "analysis/table_build.h"
#include "analysis/time_notes.h"

struct table *advised_table_build(const struct profile *profile, const struct query *query,
                                  GError **error)
{
	struct table *table = table_build(profile, query, error);
	if (table) {
		if (query->by != BY_MAPPING)
			advice_fill(table);
		if (!table_audit(table)) {
			time_notes_add(table);
			notes_add_remarks(table);
		}
		table_sort(table);
	}
	return table;
}
