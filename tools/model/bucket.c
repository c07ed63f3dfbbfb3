#include "model/bucket.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static bool is_regular(const struct bucket *bucket, const struct amount amounts[VIEW_COUNT])
{
	for (int view = 0; view < VIEW_COUNT; view++) {
		struct amount regular = bucket_amount(bucket, view);
		if (memcmp(&amounts[view], &regular, sizeof(regular)) != 0)
			return false;
	}
	return bucket->min_requested == bucket->max_requested;
}

void bucket_set_amounts(struct bucket *bucket, const struct amount amounts[VIEW_COUNT])
{
	const struct amount *filled = NULL;
	bucket_clear(bucket);
	for (int view = 0; view < VIEW_COUNT; view++) {
		bucket->blocks[view] = amounts[view].blocks;
		if (amounts[view].blocks)
			filled = &amounts[view];
	}
	if (filled) {
		bucket->slack_bytes =
		        (uint32_t)(filled->usable_bytes / filled->blocks - bucket->min_requested);
		bucket->overhead_bytes = (uint16_t)(filled->overhead_bytes / filled->blocks);
	}
	if (!is_regular(bucket, amounts))
		bucket->irregular = g_memdup2(amounts, VIEW_COUNT * sizeof(*amounts));
}

static void amount_add(struct amount *sum, struct amount amount)
{
	sum->blocks += amount.blocks;
	sum->requested_bytes += amount.requested_bytes;
	sum->round16_bytes += amount.round16_bytes;
	sum->usable_bytes += amount.usable_bytes;
	sum->overhead_bytes += amount.overhead_bytes;
}

void bucket_add_counts(struct bucket *sum, const struct bucket *bucket)
{
	sum->short_lived_blocks += bucket->short_lived_blocks;
	if (!sum->irregular && !bucket->irregular && sum->slack_bytes == bucket->slack_bytes &&
	    sum->overhead_bytes == bucket->overhead_bytes) {
		for (int view = 0; view < VIEW_COUNT; view++)
			sum->blocks[view] += bucket->blocks[view];
		return;
	}
	struct amount amounts[VIEW_COUNT];
	for (int view = 0; view < VIEW_COUNT; view++) {
		amounts[view] = bucket_amount(sum, view);
		amount_add(&amounts[view], bucket_amount(bucket, view));
	}
	bucket_set_amounts(sum, amounts);
}

struct bucket bucket_copy(const struct bucket *bucket)
{
	struct bucket copy = *bucket;
	copy.irregular = g_memdup2(bucket->irregular, VIEW_COUNT * sizeof(struct amount));
	return copy;
}

void bucket_clear(void *bucket)
{
	g_clear_pointer(&((struct bucket *)bucket)->irregular, g_free);
}

double amount_sample_probability(const struct amount *amount, uint64_t sample_bytes)
{
	double requested = (double)amount->requested_bytes / (double)amount->blocks;
	return -expm1(-MAX(requested, 1) / (double)sample_bytes);
}
