#include "capture/mapping_buckets.h"

#include "capture/bounds.h"

// A program may map and unmap more than that, but no sum of many may overflow.
#define MAX_BYTES (UINT64_C(1) << 52)
#define MAX_MAPPINGS (UINT64_C(1) << 40)

static struct amount amount_of(struct raw_mapped mapped)
{
	uint64_t bytes = MIN(mapped.bytes, MAX_BYTES);
	return mapping_amount(MIN(mapped.mappings, MAX_MAPPINGS), bytes, bytes);
}

static GArray *collect_sites(const struct raw_file *file)
{
	GArray *sites = g_array_new(false, false, sizeof(struct raw_mapping_site));
	for (guint i = 0; i < file->chunks->len; i++) {
		const struct raw_copy *copy = file->chunks->pdata[i];
		if (copy && copy->header.kind == RAW_CHUNK_MAPPING_SITES)
			g_array_append_vals(sites, &copy->header + 1,
			                    (copy->header.used_bytes - sizeof(copy->header)) /
			                            sizeof(struct raw_mapping_site));
	}
	return sites;
}

bool raw_mappings_fill(struct raw_reader *reader, GError **error)
{
	struct process *process = reader->process;
	g_autoptr(GArray) array = collect_sites(reader->file);
	const struct raw_mapping_site *sites = (const void *)array->data;
	uint64_t epoch = 0;
	for (guint i = 0; i < array->len; i++)
		epoch = MAX(epoch, sites[i].epoch);
	process->mapping_nodes = g_array_new(false, false, sizeof(uint32_t));
	for (guint i = 0; i < array->len; i++) {
		const struct raw_mapping_site *site = &sites[i];
		struct bucket bucket = {.is_mapping = true,
		                        .min_requested = MIN(site->min_bytes, site->max_bytes),
		                        .max_requested = site->max_bytes};
		if (!raw_stack_of(reader, site->node, &bucket.stack, error))
			return false;
		struct amount amounts[VIEW_COUNT] = {
		        [VIEW_PEAK] = amount_of(site->epoch == epoch ? site->at_peak : site->live),
		        [VIEW_EXIT] = amount_of(site->live),
		        [VIEW_TOTAL] = amount_of(site->made),
		};
		bucket_set_amounts(&bucket, amounts);
		g_array_append_val(process->mappings, bucket);
		g_array_append_val(process->mapping_nodes, site->node);
	}
	return array->len <= LIMIT_RECORDS || fail_too_large(error);
}

static void mapping_fields(struct codec *codec, struct bucket *bucket)
{
	bucket->is_mapping = true;
	codec_stack(codec, &bucket->stack);
	CODEC_NUMBER(codec, bucket->read_views, (1 << READ_VIEWS) - 1);
	CODEC_NUMBER(codec, bucket->max_requested, UINT64_MAX);
	CODEC_NUMBER(codec, bucket->min_requested, bucket->max_requested);
	struct amount amounts[VIEW_COUNT];
	for (int view = 0; view < VIEW_COUNT; view++) {
		struct amount amount = bucket_amount(bucket, view);
		CODEC_NUMBER(codec, amount.blocks, UINT64_MAX);
		CODEC_NUMBER(codec, amount.requested_bytes, UINT64_MAX);
		CODEC_NUMBER(codec, amount.usable_bytes, amount.requested_bytes);
		amounts[view] =
		        mapping_amount(amount.blocks, amount.requested_bytes, amount.usable_bytes);
	}
	if (codec->mode == CODEC_READ)
		bucket_set_amounts(bucket, amounts);
}

void section_mappings(struct codec *codec, void *process)
{
	GArray *mappings = ((struct process *)process)->mappings;
	for (guint i = 0, count = codec_list(codec, mappings); i < count; i++)
		mapping_fields(codec, &g_array_index(mappings, struct bucket, i));
}
