#include "advice/saving.h"

#include "analysis/own_model.h"
#include "base/identity.h"
#include "layout/reorder.h"

#include <math.h>

struct lot lot_of(const struct table *table, struct share share,
                  const struct allocator_model *model)
{
	const struct bucket *bucket = share.bucket;
	model = allocator_model_for_pages(model ?: table->query.model, share.process->page_bytes)
	                ?: own_model_of(share.process, bucket);
	if (!model)
		return (struct lot){.bucket = bucket, .model = allocator_models};
	enum view view = table->query.view;
	return (struct lot){
	        .bucket = bucket,
	        .blocks = pricing_is_tagged(bucket, model) ? 0 : bucket->blocks[view],
	        .requested = pricing_request(bucket, pricing_mean_request(bucket, view), model),
	        .model = model,
	        .inside = inside_of(share, view),
	        .owner = inside_owner(share, view),
	};
}

// Lots with the same slot fare alike under any change, block for block.
static uintptr_t *slot_of(GHashTable *slots, struct lot lot)
{
	const struct bucket *bucket = lot.bucket;
	const struct bucket_contents *contents = lot.inside.contents;
	bool is_own = contents && (contents->fills.count > 1 || contents->absent_bytes);
	bool has_fill = contents && contents->fills.count;
	return IDENTITY_SLOT(slots, is_own ? identity_of(contents) : 0, identity_of(bucket->typing),
	                     identity_of(lot_edited_type(lot)), identity_of(lot.model),
	                     identity_of(lot.owner), lot.requested, bucket->alignment,
	                     bucket_may_use_rounding(bucket),
	                     bucket->min_requested == bucket->max_requested,
	                     has_fill ? 1 + (uint64_t)contents->spare : 0,
	                     has_fill ? inside_fill(lot.inside, 0).kept_bytes : 0);
}

void lots_gather(const struct table *table, const struct row *row, GArray *lots)
{
	g_autoptr(GHashTable) slots = identity_map_new();
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct lot lot = lot_of(table, row_share(row, i), NULL);
		lot.inside.duplicates = MIN(lot.inside.duplicates, lot.blocks);
		uintptr_t *slot = slot_of(slots, lot);
		if (!*slot) {
			*slot = g_array_append_val(lots, lot)->len;
			continue;
		}
		struct lot *sum = &g_array_index(lots, struct lot, *slot - 1);
		sum->blocks += lot.blocks;
		sum->inside.duplicates += lot.inside.duplicates;
		if (lot.inside.contents && lot.inside.contents->fills.count)
			sum->inside.scale += lot.inside.scale *
			                     (double)inside_fill(lot.inside, 0).blocks /
			                     (double)MAX(inside_fill(sum->inside, 0).blocks, 1);
	}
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

int64_t saving_by_reordering(const struct table *table, const struct row *row,
                             const struct allocator_model *model)
{
	int64_t saving = 0;
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct lot lot = lot_of(table, row_share(row, i), model);
		saving += lot_saving(lot, lot_reordered_bytes(table, lot));
	}
	return saving;
}
