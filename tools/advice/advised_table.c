#include "advice/advised_table.h"

#include "advice/advice.h"
#include "analysis/notes.h"
#include "analysis/ranking.h"
#include "analysis/table_build.h"
#include "analysis/time_notes.h"
#include "layout/layout.h"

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

struct summary advised_summary(const struct table *table)
{
	if (table->query.by == BY_SITE || table->query.by == BY_MAPPING ||
	    table->query.view == VIEW_TOTAL || table_audit(table))
		return summary_of(table);
	g_autoptr(Table) sites = table_regroup(table, BY_SITE);
	layouts_share_searches(sites->layouts, table->layouts);
	advice_fill(sites);
	return summary_of(sites);
}
