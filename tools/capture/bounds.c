#include "capture/bounds.h"

#include "base/failure.h"

#include <inttypes.h>
#include <math.h>

#define LARGEST_ROUNDING 65536

static double weigh_bucket(const struct bucket *bucket)
{
	if (bucket->min_requested > bucket->max_requested ||
	    bucket->header_bytes > bucket->min_requested)
		return INFINITY;
	double block = (double)bucket->max_requested + bucket->alignment + LARGEST_ROUNDING;
	// Apple's models price an object by its class, whatever was requested.
	if (bucket->typing && bucket->typing->type)
		block += (double)bucket->typing->type->size;
	double weight = block + (double)bucket->short_lived_blocks;
	for (int view = 0; view < VIEW_COUNT; view++) {
		struct amount amount = bucket_amount(bucket, view);
		weight += (double)amount.blocks * block + (double)amount.requested_bytes +
		          (double)amount.round16_bytes + (double)amount.usable_bytes +
		          (double)amount.overhead_bytes;
	}
	return weight;
}

static double weigh_mappings(const struct bucket *bucket)
{
	double weight = (double)bucket->max_requested;
	for (int view = 0; view < VIEW_COUNT; view++)
		weight += (double)bucket->blocks[view] +
		          (double)bucket_amount(bucket, view).requested_bytes;
	return weight;
}

double bounds_weigh(struct process *process)
{
	double weight = (double)process->max_rss_bytes + (double)process->peak_error_bytes +
	                (double)process->sample_bytes;
	for (guint i = 0; i < process->buckets->len; i++)
		weight += weigh_bucket(&g_array_index(process->buckets, struct bucket, i));
	for (guint i = 0; i < process->mappings->len; i++)
		weight += weigh_mappings(&g_array_index(process->mappings, struct bucket, i));
	for (guint i = 0; i < process->zone_objects->len; i++)
		weight += (double)g_array_index(process->zone_objects, struct zone_objects, i)
		                  .allocated;
	process->own_weight = weight;
	return weight + (process->lender ? process->lender->own_weight : 0);
}

bool fail_damaged(GError **error, const char *fault)
{
	return fail(error, "the capture is damaged (%s); copy or record it again", fault);
}

bool fail_cut(GError **error, uint64_t bytes, uint64_t expected_bytes)
{
	return fail(error,
	            "the capture is cut short (%" PRIu64 " of %" PRIu64
	            " bytes); copy or record it again",
	            bytes, expected_bytes);
}

bool fail_version(GError **error, uint32_t version, uint32_t known_version)
{
	if (version < known_version)
		return fail_damaged(error, "no such format version");
	return fail(error, "format %u is newer than this version reads (%u); upgrade heapslack",
	            version, known_version);
}

bool fail_too_large(GError **error)
{
	return fail(error,
	            "the capture is past heapslack's limits (%u buckets, %u stacks, %u other "
	            "records); record with --sample, or merge fewer programs",
	            LIMIT_BUCKETS, LIMIT_STACKS, LIMIT_RECORDS);
}
