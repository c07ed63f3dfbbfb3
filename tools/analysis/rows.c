#include "analysis/rows.h"

#include "analysis/pricing.h"
#include "analysis/sites.h"
#include "base/identity.h"
#include "base/key_sort.h"
#include "base/large.h"
#include "base/order.h"
#include "base/progress.h"

#include <math.h>

#define NO_ROW UINT32_MAX
#define SHARES_PER_STEP 65536

struct grouper {
	struct table *table;
	GHashTable *keys;     // to 1 + the row's index
	uintptr_t *of_stacks; // the same, by stack
};

// The row that the share alone would make.
static struct row describe(const struct table *table, struct share share, struct call site)
{
	const struct bucket *bucket = share.bucket;
	const struct allocator_model *model = table->query.model;
	struct row row = {
	        .figures = table_share_figures(table, share),
	        .typing = bucket->typing,
	        .function = table_call_name(table, site),
	        .type_name = table_type_name(table, bucket),
	        .stack = site.stack,
	        .min_requested = pricing_request(bucket, bucket->min_requested, model),
	        .max_requested = pricing_request(bucket, bucket->max_requested, model),
	        .asked = bucket->asked,
	        .share_count = 1,
	};
	if (bucket->typing && bucket->typing->type)
		row.instance_bytes = pricing_instance_bytes(bucket->typing->type, model);
	if (!call_is_root(site)) {
		const struct call_site *source = sites_at(table->sites, site);
		row.location = call_location(table->profile, site);
		row.frame = source->frame;
		row.module = source->module;
	}
	if (share.process->sample_bytes && row.figures.blocks) {
		struct amount amount = bucket_amount(bucket, table->query.view);
		double chance = amount_sample_probability(&amount, share.process->sample_bytes);
		row.sampling_variance = pow((double)row.figures.footprint_bytes, 2) /
		                        (double)row.figures.blocks * (1 - chance) / chance;
	}
	return row;
}

static const struct type *type_of(const struct row *row)
{
	return row->typing ? row->typing->type : NULL;
}

static uintptr_t *find_slot(const struct grouper *grouper, struct row *part)
{
	const struct type *type = type_of(part);
	uint64_t module = identity_of(part->module ? part->module->name : NULL);
	switch (grouper->table->query.by) {
	case BY_SITE:
		return IDENTITY_SLOT(grouper->keys, identity_of(part->function), module,
		                     identity_of(part->frame ? part->frame->file : NULL),
		                     part->frame ? part->frame->line : 0);
	case BY_CLASS:
		if (!type || type->kind != TYPE_OBJC_CLASS) {
			part->typing = NULL;
			part->type_name = NULL;
			type = NULL;
		}
		G_GNUC_FALLTHROUGH;
	case BY_TYPE:
		return IDENTITY_SLOT(grouper->keys, identity_of(part->type_name),
		                     type ? type->size : 0);
	case BY_SIZE:
		return IDENTITY_SLOT(grouper->keys, part->min_requested, part->max_requested);
	case BY_MODULE:
		return IDENTITY_SLOT(grouper->keys, module);
	default:
		return &grouper->of_stacks[part->stack];
	}
}

static bool is_same_frame(const struct frame *left, const struct frame *right)
{
	return left == right ||
	       (left && right && left->function && left->function == right->function &&
	        left->file == right->file && left->line == right->line);
}

// Typings that differ only in their evidence, or in the build that they came from, are as one.
static bool is_same_typing(const struct row *row, const struct row *part)
{
	return row->typing == part->typing ||
	       (row->type_name && row->type_name == part->type_name && type_of(row) &&
	        type_of(row)->size == type_of(part)->size);
}

static void absorb(struct row *row, const struct row *part)
{
	figures_add(&row->figures, &part->figures, 1);
	if (row->location != part->location)
		row->location = NULL;
	if (!is_same_frame(row->frame, part->frame))
		row->frame = NULL;
	if (row->module && (!part->module || row->module->name != part->module->name))
		row->module = NULL;
	if (row->function != part->function)
		row->function = NULL;
	if (!is_same_typing(row, part))
		row->typing = NULL;
	if (row->type_name != part->type_name)
		row->type_name = NULL;
	row->min_requested = MIN(row->min_requested, part->min_requested);
	row->max_requested = MAX(row->max_requested, part->max_requested);
	row->asked |= part->asked;
	row->sampling_variance += part->sampling_variance;
	row->share_count++;
}

static uint32_t place(const struct grouper *grouper, struct share share)
{
	struct table *table = grouper->table;
	struct row part = describe(table, share, table_site(table, share.bucket));
	if (!part.figures.blocks)
		return NO_ROW;
	figures_add(&table->totals, &part.figures, 1);
	table->sampling_variance += part.sampling_variance;
	uintptr_t *slot = find_slot(grouper, &part);
	if (*slot)
		absorb(&g_array_index(table->rows, struct row, *slot - 1), &part);
	else
		*slot = g_array_append_val(table->rows, part)->len;
	return (uint32_t)*slot - 1;
}

void rows_build(struct table *table, const GArray *shares)
{
	g_autoptr(GHashTable) keys = identity_map_new();
	g_autofree uintptr_t *of_stacks =
	        LARGE_NEW(uintptr_t, table->query.by == BY_STACK ? table->profile->stacks->len : 0);
	g_autofree uint32_t *places = g_new(uint32_t, shares->len);
	table->rows =
	        large_array_new(sizeof(struct row), table->query.by == BY_STACK ? shares->len : 0);
	struct grouper grouper = {table, keys, of_stacks};
	for (guint i = 0; i < shares->len; i++) {
		if (i % SHARES_PER_STEP == 0)
			progress_step("grouping", i, shares->len);
		places[i] = place(&grouper, share_in((const void *)shares->data, i, shares->len));
	}

	// Shares without a row, which a model made free, come last.
	table->shares = large_array_new(sizeof(struct share), shares->len);
	struct share *sorted = (void *)g_array_set_size(table->shares, shares->len)->data;
	g_autofree uint32_t *next = g_new(uint32_t, table->rows->len);
	uint32_t rowless = 0;
	for (guint i = 0; i < table->rows->len; i++) {
		struct row *row = &g_array_index(table->rows, struct row, i);
		row->shares = &sorted[next[i] = rowless];
		rowless += row->share_count;
	}
	for (guint i = 0; i < shares->len; i++)
		sorted[places[i] == NO_ROW ? rowless++ : next[places[i]]++] =
		        g_array_index(shares, struct share, i);
}

struct ranked_row {
	uint64_t key; // falls as the first rank rises
	int64_t second;
	guint row;
};

static int compare_seconds(const void *left_data, const void *right_data)
{
	const struct ranked_row *left = left_data;
	const struct ranked_row *right = right_data;
	return ORDER(right->second, left->second);
}

// Rows are large: their ranks are sorted, and each row moves once.
void rows_sort(GArray *array, struct rank (*rank_of)(const struct row *row))
{
	struct row *rows = (void *)array->data;
	g_autoptr(GArray) order = large_array_new(sizeof(struct ranked_row), array->len);
	struct ranked_row *ranks = (void *)g_array_set_size(order, array->len)->data;
	for (guint i = 0; i < array->len; i++) {
		struct rank rank = rank_of(&rows[i]);
		ranks[i] = (struct ranked_row){INT64_MAX - (uint64_t)rank.first, rank.second, i};
	}
	key_sort(order, compare_seconds);
	for (guint start = 0; start < array->len; start++) {
		if (ranks[start].row == start)
			continue;
		struct row first = rows[start];
		for (guint at = start, from; (from = ranks[at].row) != at; at = from) {
			rows[at] = from == start ? first : rows[from];
			ranks[at].row = at;
		}
	}
}
