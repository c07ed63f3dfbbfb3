// Adds up the threads' counters, and turns them into the model's buckets.
#include "capture/raw_buckets.h"

#include "base/key_sort.h"
#include "base/order.h"
#include "capture/bounds.h"

#include <math.h>

#define MANY_SCALED_BLOCKS 100

static int compare_keys(const void *left_data, const void *right_data)
{
	const struct tally *left = left_data;
	const struct tally *right = right_data;
	return ORDER(left->stack, right->stack) ?: ORDER(left->size, right->size) ?:
	       ORDER(left->traits & ~TALLY_MARKS, right->traits & ~TALLY_MARKS) ?: ORDER(left->wide != 0, right->wide != 0);
}

static void add_tally(const struct tallies *all, struct tally *sum, const struct tally *tally)
{
	sum->traits |= tally->traits & RAW_TRAIT_ASKED;
	sum->live += tally->live;
	sum->at_peak += tally->at_peak;
	sum->allocated += tally->allocated;
	sum->short_lived += tally->short_lived;
	for (int view = 0; sum->wide && view < VIEW_COUNT; view++)
		for (int i = 0; i < RAW_MEASURES; i++)
			wide_bytes_of(all, sum)->of[view][i] +=
			        wide_bytes_of(all, tally)->of[view][i];
}

// A snapshot of a running process may hold a free without its allocation.
static uint64_t not_negative(int64_t count)
{
	return count < 0 ? 0 : (uint64_t)count;
}

static struct amount amount_of(const struct tallies *all, const struct tally *tally, enum view view)
{
	const int64_t counts[] = {(int32_t)tally->at_peak, (int32_t)tally->live,
	                          (int64_t)tally->allocated};
	uint64_t blocks = not_negative(counts[view]);
	uint64_t overhead = blocks * raw_overhead(all->header, tally->traits,
	                                          tally->wide ? 8 : tally->size >> 16);
	if (!blocks)
		return (struct amount){0};
	if (!tally->wide) {
		uint64_t requested = tally->size & UINT16_MAX;
		uint64_t usable = tally->size >> 16;
		uint64_t payload = requested - raw_header_bytes(tally->traits);
		return (struct amount){blocks, blocks * requested, blocks * round16(payload),
		                       blocks * usable, overhead};
	}
	const uint64_t *bytes = wide_bytes_of(all, tally)->of[view];
	return (struct amount){blocks, not_negative((int64_t)bytes[RAW_REQUESTED]),
	                       not_negative((int64_t)bytes[RAW_ROUND16]),
	                       not_negative((int64_t)bytes[RAW_USABLE]), overhead};
}

static void set_requests(struct bucket *bucket, const struct amount *amounts,
                         const struct tally *tally)
{
	uint64_t size = tally->wide ? tally->size : tally->size & UINT16_MAX;
	bucket->min_requested = bucket->max_requested = size;
	if (!tally->wide || !(tally->traits & RAW_TRAIT_RANGED))
		return;
	bucket->min_requested = (size ? raw_range_limit(tally->size - 1) : 16) + 1;
	bucket->max_requested = raw_range_limit(tally->size);
	// A mean at either end of the range, or of one block, is every block's size.
	const struct amount *total = &amounts[VIEW_TOTAL];
	bool own = total->blocks >= MAX(amounts[VIEW_PEAK].blocks, amounts[VIEW_EXIT].blocks);
	if (!own || !total->blocks || total->requested_bytes % total->blocks)
		return;
	uint64_t mean = total->requested_bytes / total->blocks;
	if (total->blocks == 1 || mean == bucket->min_requested || mean == bucket->max_requested)
		bucket->min_requested = bucket->max_requested = mean;
}

static void scale(uint64_t *count, double factor)
{
	*count = (uint64_t)MIN(round((double)*count * factor), 2 * LIMIT_WEIGHT);
}

static void scale_sampled(struct bucket *bucket, struct amount *amounts, uint64_t sample_bytes)
{
	double factor = 1;
	for (int view = 0; view < VIEW_COUNT; view++) {
		struct amount *amount = &amounts[view];
		if (!amount->blocks)
			continue;
		factor = 1 / amount_sample_probability(amount, sample_bytes);
		// Whole blocks keep each one's sizes exact, and among many the bias is slight.
		double blocks = (double)amount->blocks;
		if (blocks * factor >= MANY_SCALED_BLOCKS)
			factor = round(blocks * factor) / blocks;
		scale(&amount->blocks, factor);
		scale(&amount->requested_bytes, factor);
		scale(&amount->round16_bytes, factor);
		scale(&amount->usable_bytes, factor);
		scale(&amount->overhead_bytes, factor);
	}
	scale(&bucket->short_lived_blocks, factor);
}

static bool add_bucket(struct raw_reader *reader, const struct tallies *all,
                       const struct tally *tally, GError **error)
{
	struct bucket bucket = {
	        .stack = tally->stack,
	        .alignment = (1U << ((tally->traits >> RAW_TRAIT_ALIGN_SHIFT) & 31)) & ~1U,
	        .header_bytes = (uint8_t)raw_header_bytes(tally->traits),
	        .resized = tally->traits & RAW_TRAIT_RESIZED,
	        .asked = tally->traits & RAW_TRAIT_ASKED,
	        .taggable = tally->traits & RAW_TRAIT_TAGGABLE,
	};
	struct amount amounts[VIEW_COUNT];
	uint64_t any_blocks = 0;
	for (int view = 0; view < VIEW_COUNT; view++) {
		amounts[view] = amount_of(all, tally, view);
		any_blocks |= amounts[view].blocks;
	}
	if (!any_blocks)
		return true;
	bucket.short_lived_blocks =
	        MIN(not_negative((int64_t)tally->short_lived), amounts[VIEW_TOTAL].blocks);
	set_requests(&bucket, amounts, tally);
	if (all->header->sample_bytes)
		scale_sampled(&bucket, amounts, all->header->sample_bytes);
	uint32_t class = tally->traits & RAW_TRAIT_CLASS_MASK;
	if (class)
		bucket.typing =
		        raw_notes_typing(reader, class, bucket.min_requested - bucket.header_bytes);
	if (class && !bucket.typing)
		return fail_damaged(error, "a count names no class");
	bucket_set_amounts(&bucket, amounts);
	return g_array_append_val(reader->process->buckets, bucket)->len <= LIMIT_BUCKETS ||
	       fail_too_large(error);
}

bool raw_buckets_fill(struct raw_reader *reader, struct tallies *all, GError **error)
{
	GArray *array = all->tallies;
	struct tally *tallies = (void *)array->data;
	key_sort(array, compare_keys);
	process_reserve_buckets(reader->process, MIN(array->len, LIMIT_BUCKETS));
	GArray *buckets = reader->process->buckets;
	bool has_ids = all->header->directory && !(all->header->flags & RAW_UNTOUCHED_FORK);
	for (guint i = 0; i < array->len;) {
		struct tally *sum = &tallies[i++];
		guint index = buckets->len;
		while (i < array->len && compare_keys(sum, &tallies[i]) == 0)
			add_tally(all, sum, &tallies[i++]);
		if (!add_bucket(reader, all, sum, error))
			return false;
		for (; has_ids && buckets->len > index && sum < &tallies[i]; sum++)
			word_map_intern(&reader->process->buckets_of_ids, sum->id,
			                index + UINT64_C(1));
	}
	return true;
}
