#include "analysis/model_totals.h"

#include "analysis/objc_sites.h"
#include "analysis/pricing.h"

#define TALLIES 2048

static void add_prices(const struct table *table, const struct bucket *bucket, bool gnu_only,
                       struct model_totals *totals)
{
	enum view view = table->query.view;
	uint32_t page_bytes = ((const struct process *)table->processes->pdata[0])->page_bytes;
	struct figures figures = pricing_figures(table->layouts, bucket, view, NULL);
	figures_add(&totals->recorded, &figures, 1);
	for (size_t i = 0; i < ALLOCATOR_MODEL_COUNT; i++) {
		if (gnu_only && allocator_models[i].apple)
			continue;
		figures = pricing_figures(
		        table->layouts, bucket, view,
		        allocator_model_for_pages(&allocator_models[i], page_bytes));
		figures_add(&totals->modelled[i], &figures, 1);
	}
}

static void settle(const struct table *table, struct bucket *tally, struct model_totals *totals)
{
	if (tally->blocks[table->query.view])
		add_prices(table, tally, false, totals);
	bucket_clear(tally);
}

static bool have_one_price(const struct bucket *left, const struct bucket *right)
{
	return left->min_requested == left->max_requested &&
	       left->min_requested == right->min_requested &&
	       left->max_requested == right->max_requested && left->typing == right->typing &&
	       left->alignment == right->alignment && left->header_bytes == right->header_bytes &&
	       left->taggable == right->taggable;
}

// Like buckets are added up, and priced when an unlike one needs their tally.
struct model_totals model_totals_of(const struct table *table)
{
	struct model_totals totals = {0};
	g_autofree struct bucket *tallies = g_new0(struct bucket, TALLIES);
	for (guint i = 0; i < table->shares->len; i++) {
		const struct bucket *bucket = table_share(table, i).bucket;
		if (table->sites && table->sites->objc_modules &&
		    objc_sites_is_gnu_only(table->sites, bucket)) {
			add_prices(table, bucket, true, &totals);
			continue;
		}
		struct bucket *tally =
		        &tallies[(bucket->min_requested + (uintptr_t)bucket->typing) % TALLIES];
		if (bucket->is_mapping) {
			add_prices(table, bucket, false, &totals);
		} else if (!have_one_price(tally, bucket)) {
			settle(table, tally, &totals);
			*tally = bucket_copy(bucket);
		} else {
			bucket_add_counts(tally, bucket);
		}
	}
	for (uint32_t i = 0; i < table->census.gnu_only_count; i++)
		add_prices(table, table->census.gnu_only[i].bucket, true, &totals);
	for (size_t i = 0; i < TALLIES; i++)
		settle(table, &tallies[i], &totals);
	return totals;
}
