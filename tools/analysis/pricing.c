#include "analysis/pricing.h"

#include "common/raw_format.h"
#include "layout/objc_class.h"

#include <string.h>

#define APPLE_WORD_BYTES 8
// An isa, a word of flags, and the value.
#define APPLE_NUMBER_BYTES 24

static const struct type *class_of(const struct bucket *bucket)
{
	const struct type *type = bucket->typing ? bucket->typing->type : NULL;
	return type && type->kind == TYPE_OBJC_CLASS ? type : NULL;
}

static bool is_foundation_number(const struct type *class)
{
	for (int depth = 0; class && class->library && depth < LAYOUT_MAX_DEPTH; depth++) {
		// It descends from NSNumber, but has ivars of its own on Apple too.
		if (strcmp(class->name, "NSDecimalNumber") == 0)
			return false;
		if (strcmp(class->name, "NSNumber") == 0)
			return true;
		class = objc_class_superclass(class);
	}
	return false;
}

// libobjc2 does not round an instance's size, but an audit gives every runtime's alike.
static bool counts_in_words(const struct type *type, const struct allocator_model *model)
{
	return type->kind == TYPE_OBJC_CLASS && ((model && model->apple) || type->size_source);
}

uint64_t pricing_instance_bytes(const struct type *type, const struct allocator_model *model)
{
	if (!counts_in_words(type, model))
		return type->size;
	return is_foundation_number(type) ? APPLE_NUMBER_BYTES
	                                  : round_up(type->size, APPLE_WORD_BYTES);
}

uint64_t pricing_request(const struct bucket *bucket, uint64_t requested,
                         const struct allocator_model *model)
{
	const struct type *class = model && model->apple ? class_of(bucket) : NULL;
	if (!class)
		return requested;
	uint64_t extra = requested -
	                 MIN(requested, bucket->header_bytes + pricing_instance_bytes(class, NULL));
	return pricing_instance_bytes(class, model) + extra;
}

bool pricing_is_tagged(const struct bucket *bucket, const struct allocator_model *model)
{
	return bucket->taggable && model && model->apple;
}

uint64_t pricing_mean_request(const struct bucket *bucket, enum view view)
{
	if (bucket->min_requested == bucket->max_requested || bucket->blocks[view] == 0)
		return bucket->max_requested;
	struct amount amount = bucket_amount(bucket, view);
	return MIN(round_up(amount.requested_bytes, amount.blocks) / amount.blocks,
	           bucket->max_requested);
}

// Merged sizes span a sixteenth of a doubling, so their mean falls in the same class as they do.
static struct amount modelled_amount(const struct bucket *bucket, enum view view,
                                     const struct allocator_model *model)
{
	struct amount amount = bucket_amount(bucket, view);
	uint64_t measured = pricing_mean_request(bucket, view);
	uint64_t request = pricing_request(bucket, measured, model);
	if (model->apple && class_of(bucket)) {
		amount.requested_bytes += (request - measured) * amount.blocks;
		if (request + bucket->header_bytes != measured)
			amount.round16_bytes = round16(request) * amount.blocks;
	}
	struct block_cost cost = allocator_model_cost(model, request, bucket->alignment);
	amount.usable_bytes = cost.usable_bytes * amount.blocks;
	amount.overhead_bytes = cost.overhead_bytes * amount.blocks;
	return amount;
}

uint64_t pricing_elements(const struct bucket *bucket, uint64_t requested)
{
	const struct typing *typing = bucket->typing;
	if (typing->shape != SHAPE_ARRAY)
		return 1;
	return (requested - MIN(requested, typing->offset)) / MAX(typing->type->size, 1);
}

// The flexible member itself, however deeply nested, and its offset in type.
static const struct member *find_tail(const struct type *type, uint64_t *offset)
{
	const struct member *last = layout_flexible_member(type);
	for (*offset = 0; last; last = layout_flexible_member(last->type)) {
		*offset += last->offset_bits / 8;
		// The struct around a flexible member is marked as one too, but is no array.
		if (!last->type || last->elements != 1 || !layout_flexible_member(last->type))
			break;
	}
	return last && last->type && last->type->size ? last : NULL;
}

const struct type *pricing_tail_element(const struct type *type)
{
	const struct member *tail = find_tail(type, &(uint64_t){0});
	return tail ? tail->type : NULL;
}

struct tail pricing_tail(const struct bucket *bucket, uint64_t requested)
{
	const struct typing *typing = bucket->typing;
	uint64_t start = 0;
	const struct member *last =
	        typing->shape == SHAPE_TAILED ? find_tail(typing->type, &start) : NULL;
	if (!last || requested < typing->offset + start)
		return (struct tail){0};
	uint64_t bytes = requested - typing->offset - start;
	// Anything but whole elements, counted from the member or from sizeof, is other data.
	bool is_whole = bucket->min_requested != bucket->max_requested ||
	                bytes % last->type->size == 0 ||
	                (requested - typing->offset - typing->type->size) % last->type->size == 0;
	return (struct tail){last->type, is_whole ? bytes / last->type->size : 0, last->elements};
}

static uint64_t padding_bytes(struct layouts *layouts, const struct bucket *bucket, enum view view,
                              const struct allocator_model *model)
{
	const struct type *type = bucket->typing->type;
	uint64_t each = layout_padding_bytes(layouts, type);
	if (counts_in_words(type, model))
		each += round_up(type->size, APPLE_WORD_BYTES) - type->size;
	if (each == 0 && bucket->typing->shape != SHAPE_TAILED)
		return 0;
	uint64_t request = pricing_mean_request(bucket, view);
	uint64_t bytes = each * pricing_elements(bucket, request);
	struct tail tail = pricing_tail(bucket, request);
	if (tail.count > tail.declared)
		bytes += layout_padding_bytes(layouts, tail.element) * (tail.count - tail.declared);
	return MIN(bytes, request) * bucket->blocks[view];
}

static struct figures mapping_figures(const struct bucket *bucket, enum view view)
{
	struct amount amount = bucket_amount(bucket, view);
	return (struct figures){
	        .blocks = (int64_t)amount.blocks,
	        .requested_bytes = (int64_t)amount.requested_bytes,
	        .round16_bytes = (int64_t)amount.requested_bytes,
	        .usable_bytes = (int64_t)amount.requested_bytes,
	        .footprint_bytes = (int64_t)amount.usable_bytes,
	        .resident_bytes = bucket->read_views >> view & 1 ? (int64_t)amount.usable_bytes : 0,
	};
}

struct figures pricing_figures(struct layouts *layouts, const struct bucket *bucket, enum view view,
                               const struct allocator_model *model)
{
	if (bucket->is_mapping)
		return mapping_figures(bucket, view);
	if (pricing_is_tagged(bucket, model))
		return (struct figures){0};
	struct amount amount =
	        model ? modelled_amount(bucket, view, model) : bucket_amount(bucket, view);
	uint64_t header = model && model->apple && class_of(bucket) ? 0 : bucket->header_bytes;
	uint64_t payload = amount.requested_bytes - header * amount.blocks;
	uint64_t footprint = amount.usable_bytes + amount.overhead_bytes;
	bool typed = bucket->typing && bucket->typing->type;
	return (struct figures){
	        .blocks = (int64_t)amount.blocks,
	        .requested_bytes = (int64_t)amount.requested_bytes,
	        .round16_bytes = (int64_t)amount.round16_bytes,
	        .slack16_bytes = (int64_t)(amount.round16_bytes - payload),
	        .usable_bytes = (int64_t)amount.usable_bytes,
	        .slack_bytes = (int64_t)(amount.usable_bytes - amount.requested_bytes),
	        .overhead_bytes = (int64_t)amount.overhead_bytes,
	        .footprint_bytes = (int64_t)footprint,
	        .padding_bytes = typed ? (int64_t)padding_bytes(layouts, bucket, view, model) : 0,
	        .typed_bytes = typed ? (int64_t)footprint : 0,
	        .unsized_bytes = bucket->unsized ? (int64_t)footprint : 0,
	        .short_lived_blocks = view == VIEW_TOTAL ? (int64_t)bucket->short_lived_blocks : 0,
	};
}
