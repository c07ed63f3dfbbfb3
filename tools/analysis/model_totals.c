#include "analysis/model_totals.h"

#include "analysis/objc_sites.h"
#include "analysis/pricing.h"

static void add_prices(const struct table *table, struct share share, bool gnu_only,
                       struct model_totals *totals)
{
	enum view view = table->query.view;
	struct figures figures = pricing_figures(table->layouts, share.bucket, view, NULL);
	figures_add(&totals->recorded, &figures, share_weight(share));
	for (size_t i = 0; i < ALLOCATOR_MODEL_COUNT; i++) {
		if (gnu_only && allocator_models[i].apple)
			continue;
		figures = pricing_figures(
		        table->layouts, share.bucket, view,
		        allocator_model_for_pages(&allocator_models[i], share.process->page_bytes));
		figures_add(&totals->modelled[i], &figures, share_weight(share));
	}
}

struct model_totals model_totals_of(const struct table *table)
{
	struct model_totals totals = {0};
	for (guint i = 0; i < table->shares->len; i++) {
		struct share share = table_share(table, i);
		add_prices(table, share,
		           table->sites->objc_modules &&
		                   objc_sites_is_gnu_only(table->sites, share.bucket),
		           &totals);
	}
	for (uint32_t i = 0; i < table->census.gnu_only_count; i++)
		add_prices(table, table->census.gnu_only[i], true, &totals);
	return totals;
}
