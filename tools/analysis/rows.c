#include "analysis/rows.h"

#include "analysis/grouping.h"
#include "analysis/inside.h"
#include "analysis/pricing.h"
#include "analysis/sites.h"
#include "base/identity.h"

#include <math.h>

#define NO_ROW UINT32_MAX

struct grouper {
	const struct table *table;
	const struct grouping_rule *rule;
	GArray *rows;
	GHashTable *keys;     // to 1 + the row's index
	uintptr_t *of_stacks; // the same, by stack
};

// The row that the share alone would make, without its figures.
static struct row describe(const struct table *table, struct share share, struct call site)
{
	const struct bucket *bucket = share.bucket;
	const struct allocator_model *model = table->query.model;
	struct row row = {
	        .typing = bucket->typing,
	        .function = share.process->flags & RAW_WALKED ? NULL : table_call_name(table, site),
	        .type_name = table_type_name(table, bucket),
	        .stack = site.stack,
	        .min_requested = pricing_request(bucket, bucket->min_requested, model),
	        .max_requested = pricing_request(bucket, bucket->max_requested, model),
	        .asked = bucket->asked,
	        .share_count = 1,
	};
	const struct owner *owner = inside_owner(share, table->query.view);
	row.owner = owner ? owner->name : NULL;
	if (bucket->typing && bucket->typing->type)
		row.instance_bytes = pricing_instance_bytes(bucket->typing->type, model);
	if (!call_is_root(site)) {
		const struct call_site *source = sites_at(table->sites, site);
		row.location = call_location(table->profile, site);
		row.frame = source->frame;
		row.module = source->module;
	}
	return row;
}

static double sampling_variance(const struct table *table, struct share share,
                                const struct figures *figures)
{
	if (!share.process->sample_bytes || !figures->blocks || share.bucket->is_mapping)
		return 0;
	struct amount amount = bucket_amount(share.bucket, table->query.view);
	double chance = amount_sample_probability(&amount, share.process->sample_bytes);
	return pow((double)figures->footprint_bytes, 2) / (double)figures->blocks * (1 - chance) /
	       chance;
}

static uintptr_t *find_slot(const struct grouper *grouper, struct row *part)
{
	if (!grouper->rule->key_of)
		return &grouper->of_stacks[part->stack];
	struct row_key key = grouper->rule->key_of(part);
	return identity_slot(grouper->keys, key.words, key.count);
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
	       (row->type_name && row->type_name == part->type_name && row_type(row) &&
	        row_type(row)->size == row_type(part)->size);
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
	const struct table *table = grouper->table;
	struct row part = describe(table, share, share.stacks[0].site);
	part.figures = share_figures(table, share);
	part.sampling_variance = sampling_variance(table, share, &part.figures);
	if (!part.figures.blocks && !(share.process->audit && table->query.by == BY_CLASS))
		return NO_ROW;
	uintptr_t *slot = find_slot(grouper, &part);
	if (*slot)
		absorb(&g_array_index(grouper->rows, struct row, *slot - 1), &part);
	else
		*slot = g_array_append_val(grouper->rows, part)->len;
	return (uint32_t)*slot - 1;
}

GArray *rows_group(const struct table *table, enum grouping by, const struct share *shares,
                   uint32_t count, struct share *sorted)
{
	g_autoptr(GHashTable) keys = identity_map_new();
	g_autofree uintptr_t *of_stacks =
	        g_new0(uintptr_t, by == BY_STACK ? table->profile->stacks->len : 0);
	g_autofree uint32_t *places = g_new(uint32_t, count);
	GArray *rows =
	        g_array_sized_new(false, false, sizeof(struct row), by == BY_STACK ? count : 0);
	struct grouper grouper = {table, &groupings[by], rows, keys, of_stacks};
	for (uint32_t i = 0; i < count; i++)
		places[i] = place(&grouper, share_in(shares, i, count));

	// Shares without a row, which a model made free, come last.
	g_autofree uint32_t *next = g_new(uint32_t, rows->len);
	uint32_t rowless = 0;
	for (guint i = 0; i < rows->len; i++) {
		struct row *row = &g_array_index(rows, struct row, i);
		row->shares = &sorted[next[i] = rowless];
		rowless += row->share_count;
	}
	for (uint32_t i = 0; i < count; i++)
		sorted[places[i] == NO_ROW ? rowless++ : next[places[i]]++] = shares[i];
	return rows;
}

uint32_t *rows_number(const struct table *table, enum grouping by, const GArray *shares,
                      GArray *rows)
{
	g_autoptr(GHashTable) keys = identity_map_new();
	g_autofree uintptr_t *of_stacks =
	        g_new0(uintptr_t, by == BY_STACK ? table->profile->stacks->len : 0);
	struct grouper grouper = {table, &groupings[by], rows, keys, of_stacks};
	uint32_t *numbers = g_new(uint32_t, shares->len);
	for (guint i = 0; i < shares->len; i++) {
		struct share share = g_array_index(shares, struct share, i);
		struct row part = describe(table, share, table_site(table, share.bucket));
		uintptr_t *slot = find_slot(&grouper, &part);
		if (!*slot)
			*slot = g_array_append_val(rows, part)->len;
		numbers[i] = (uint32_t)*slot - 1;
	}
	return numbers;
}

void rows_build(struct table *table)
{
	g_autoptr(GArray) parts =
	        table->query.by == BY_OWNER || (table->query.by == BY_SITE && table->is_walked)
	                ? inside_split_by_owner(table, table->whole_shares)
	                : NULL;
	const GArray *shares = parts ?: table->whole_shares;
	table->shares = g_array_sized_new(false, false, sizeof(struct share), shares->len);
	table->rows = rows_group(table, table->query.by, (const void *)shares->data, shares->len,
	                         (void *)g_array_set_size(table->shares, shares->len)->data);
	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = &g_array_index(table->rows, struct row, i);
		figures_add(&table->totals, &row->figures, 1);
		table->sampling_variance += row->sampling_variance;
	}
	inside_name_owners(table);
}
