#include "advice/saving.h"

#include "analysis/own_model.h"
#include "base/identity.h"
#include "base/word_map.h"
#include "layout/reorder.h"

#include <math.h>

static struct lot priced(const struct table *table, struct lot lot,
                         const struct allocator_model *model)
{
	const struct bucket *bucket = lot.bucket;
	lot.model = model;
	lot.blocks = pricing_is_tagged(bucket, model) ? 0 : lot.viewed_blocks;
	lot.requested =
	        pricing_request(bucket, pricing_mean_request(bucket, table->query.view), model);
	return lot;
}

struct lot lot_under(const struct table *table, struct lot lot, const struct allocator_model *model)
{
	return model ? priced(table, lot, allocator_model_for_pages(model, lot.process->page_bytes))
	             : lot;
}

static struct lot lot_of(const struct table *table, struct share share)
{
	enum view view = table->query.view;
	struct figures figures = share_figures(table, share);
	struct lot lot = {
	        .process = share.process,
	        .bucket = share.bucket,
	        .model = allocator_models,
	        .viewed_blocks = share.bucket->blocks[view] * share_weight(share),
	        .footprint_bytes = figures.footprint_bytes,
	        .slack_bytes = figures.slack_bytes,
	        .overhead_bytes = figures.overhead_bytes,
	        .spare_bytes = figures.spare_bytes,
	};
	const struct allocator_model *model =
	        allocator_model_for_pages(table->query.model, share.process->page_bytes)
	                ?: own_model_of(share.process, share.bucket);
	if (!model)
		return lot;
	lot.inside = inside_of(share, view);
	lot.owner = inside_owner(share, view);
	lot.other_words = inside_other_words(share, view);
	lot = priced(table, lot, model);
	lot.inside.scale *= share_weight(share);
	lot.inside.duplicates = MIN(lot.inside.duplicates * share_weight(share), lot.blocks);
	return lot;
}

// Lots with the same slot fare alike under any change, block for block.
static uintptr_t *slot_of(GHashTable *slots, const struct table *table, const struct lot *lot)
{
	static const struct bucket_contents unread;
	const struct bucket *bucket = lot->bucket;
	const struct bucket_contents *contents = lot->inside.contents ?: &unread;
	bool is_own = contents->fills.count > 1 || contents->absent_bytes;
	bool has_fill = lot->inside.contents && contents->fills.count;
	uint64_t traits = bucket->resized | bucket->asked << 1 | bucket->unsized << 2 |
	                  bucket->taggable << 3 | (contents == &unread) << 4 |
	                  contents->is_text << 5 | (has_fill ? 1 + contents->spare : 0) << 6 |
	                  bucket->header_bytes << 16;
	return IDENTITY_SLOT(slots, is_own ? identity_of(contents) : 0, identity_of(lot->process),
	                     identity_of(bucket->typing), identity_of(contents->words),
	                     identity_of(lot->model), identity_of(lot->owner),
	                     bucket->min_requested, bucket->max_requested,
	                     pricing_mean_request(bucket, table->query.view),
	                     word_of_pair(bucket->alignment, (uint32_t)traits),
	                     has_fill ? inside_fill(lot->inside, 0).kept_bytes : 0,
	                     identity_of(contents->example));
}

static void lot_add(struct lot *sum, const struct lot *lot)
{
	sum->blocks += lot->blocks;
	sum->viewed_blocks += lot->viewed_blocks;
	sum->footprint_bytes += lot->footprint_bytes;
	sum->slack_bytes += lot->slack_bytes;
	sum->overhead_bytes += lot->overhead_bytes;
	sum->spare_bytes += lot->spare_bytes;
	sum->other_words = sum->other_words ?: lot->other_words;
	sum->inside.duplicates += lot->inside.duplicates;
	if (lot->inside.contents && lot->inside.contents->fills.count)
		sum->inside.scale += lot->inside.scale *
		                     (double)inside_fill(lot->inside, 0).blocks /
		                     (double)MAX(inside_fill(sum->inside, 0).blocks, 1);
}

GArray *lots_gather(const struct table *table, const struct row *row)
{
	GArray *lots = g_array_new(false, false, sizeof(struct lot));
	g_autoptr(GHashTable) slots = row->share_count > 1 ? identity_map_new() : NULL;
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct lot lot = lot_of(table, row_share(row, i));
		uintptr_t *slot = slots ? slot_of(slots, table, &lot) : &(uintptr_t){0};
		if (*slot)
			lot_add(&g_array_index(lots, struct lot, *slot - 1), &lot);
		else
			*slot = g_array_append_val(lots, lot)->len;
	}
	return lots;
}

struct block_cost lot_cost(struct lot lot, uint64_t requested)
{
	return allocator_model_cost(lot.model, requested, lot.bucket->alignment);
}

static uint64_t untouched_bytes(struct lot lot, uint64_t requested)
{
	uint64_t page = lot.model->page_bytes;
	if (!page || requested < page || bucket_may_use_rounding(lot.bucket))
		return 0;
	return (lot_cost(lot, requested).usable_bytes - requested) / page * page;
}

int64_t lot_untouched_bytes(struct lot lot)
{
	return (int64_t)(untouched_bytes(lot, lot.requested) * lot.blocks);
}

double lot_resident_share(struct lot lot)
{
	const struct bucket_contents *contents = lot.inside.contents;
	if (!contents || !contents->absent_bytes || !lot.requested)
		return 1;
	return MAX(1 - (double)contents->absent_bytes / (double)contents->blocks /
	                           (double)lot.requested,
	           0);
}

int64_t lot_paid_slack_bytes(struct lot lot)
{
	return (int64_t)((double)(lot.slack_bytes - lot_untouched_bytes(lot)) *
	                 lot_resident_share(lot));
}

int64_t lot_saving(struct lot lot, uint64_t fewer_bytes)
{
	uint64_t smaller = lot.requested - MIN(fewer_bytes, lot.requested);
	if (smaller == lot.requested)
		return 0;
	int64_t fall = (int64_t)block_cost_footprint(lot_cost(lot, lot.requested)) -
	               (int64_t)block_cost_footprint(lot_cost(lot, smaller));
	int64_t never_paid = (int64_t)untouched_bytes(lot, lot.requested) -
	                     (int64_t)untouched_bytes(lot, smaller);
	return llround((double)(MAX(fall - MAX(never_paid, 0), 0) * (int64_t)lot.blocks) *
	               lot_resident_share(lot));
}

int64_t lot_touched_bytes(struct lot lot)
{
	return (int64_t)(block_cost_footprint(lot_cost(lot, lot.requested)) * lot.blocks) -
	       lot_untouched_bytes(lot) -
	       llround((double)(lot.requested * lot.blocks) * (1 - lot_resident_share(lot)));
}

const struct type *lot_edited_type(struct lot lot)
{
	const struct type *words = lot.inside.contents ? lot.inside.contents->words : NULL;
	return words ?: lot.bucket->typing ? lot.bucket->typing->type : NULL;
}

uint64_t lot_instances(struct lot lot)
{
	const struct type *words = lot.inside.contents ? lot.inside.contents->words : NULL;
	if (words)
		return MAX(lot.requested / MAX(words->size, 1), 1);
	return lot.bucket->typing && lot.bucket->typing->type
	               ? pricing_elements(lot.bucket, lot.requested)
	               : 1;
}

uint64_t lot_retyped_bytes(struct lot lot, const struct type *smaller)
{
	const struct type *type = lot.bucket->typing ? lot.bucket->typing->type : NULL;
	if (!type || !smaller || smaller->size >= type->size)
		return 0;
	uint64_t each = pricing_instance_bytes(type, lot.model) -
	                pricing_instance_bytes(smaller, lot.model);
	// The program may size such a block by sizeof or by offsetof, so count on the lesser gain.
	const struct member *tail = layout_flexible_member(type);
	if (tail)
		each = MIN(each,
		           (tail->offset_bits - layout_flexible_member(smaller)->offset_bits) / 8);
	return each * pricing_elements(lot.bucket, lot.requested);
}

uint64_t lot_reordered_tail_bytes(const struct table *table, struct lot lot)
{
	struct tail tail = pricing_tail(lot.bucket, lot.requested);
	return tail.count ? tail.count * (tail.element->size -
	                                  reorder_best(table->layouts, tail.element)->size)
	                  : 0;
}

uint64_t lot_reordered_bytes(const struct table *table, struct lot lot)
{
	const struct type *type = lot.bucket->typing ? lot.bucket->typing->type : NULL;
	return type ? lot_retyped_bytes(lot, reorder_best(table->layouts, type)) +
	                       lot_reordered_tail_bytes(table, lot)
	            : 0;
}

int64_t saving_by_reordering(const struct table *table, const GArray *lots,
                             const struct allocator_model *model)
{
	int64_t saving = 0;
	for (guint i = 0; i < lots->len; i++) {
		struct lot lot = lot_under(table, g_array_index(lots, struct lot, i), model);
		saving += lot_saving(lot, lot_reordered_bytes(table, lot));
	}
	return saving;
}
