#include "analysis/breakdown.h"

#include "analysis/inside.h"
#include "analysis/pricing.h"
#include "base/identity.h"
#include "base/word_map.h"
#include "common/raw_format.h"

// Keys below this many times a row's buckets index an array, which is faster than hashing.
#define DIRECT_KEYS_PER_BUCKET 16

// Only their stacks tell the buckets of a share apart.
static uint32_t parts_in(struct share share, enum portion_key key)
{
	return key == PORTION_STACK ? share.bucket_count : 1;
}

static struct figures part_figures(const struct table *table, struct share share,
                                   enum portion_key key)
{
	return (key == PORTION_STACK ? share_bucket_figures : share_figures)(table, share);
}

static uint64_t key_of(const struct table *table, struct share share, uint32_t part,
                       enum portion_key key)
{
	if (key == PORTION_TYPING)
		return identity_of(share.bucket->typing);
	if (key == PORTION_SIZE)
		return pricing_request(share.bucket, share.bucket->max_requested,
		                       table->query.model);
	return word_of_pair(share.stacks[part].site.depth, share.stacks[part].site.stack);
}

struct weight {
	int64_t footprint_bytes;
	uint32_t number; // of the portion, from 1; 0 for none
};

// Gives each of the shares' parts that has blocks the number of its portion.
static GArray *weigh(const struct table *table, const struct row *row, enum portion_key key,
                     uint32_t *numbers, size_t count)
{
	GArray *weights = g_array_new(false, false, sizeof(struct weight));
	size_t direct_keys = MIN(count * DIRECT_KEYS_PER_BUCKET, table->profile->stacks->len);
	g_autofree uint32_t *direct = g_new0(uint32_t, direct_keys);
	g_auto(WordMap) hashed = {0};
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct share share = row_share(row, i);
		struct figures figures = part_figures(table, share, key);
		for (uint32_t part = 0; figures.blocks && part < parts_in(share, key); part++) {
			uint64_t value = key_of(table, share, part, key);
			uint32_t fresh = weights->len + 1;
			if (value < direct_keys)
				numbers[part] = direct[value] = direct[value] ?: fresh;
			else
				numbers[part] = word_map_intern(&hashed, value, fresh);
			if (numbers[part] == fresh)
				g_array_append_vals(weights, &(struct weight){0, fresh}, 1);
			g_array_index(weights, struct weight, numbers[part] - 1).footprint_bytes +=
			        figures.footprint_bytes;
		}
		numbers += parts_in(share, key);
	}
	return weights;
}

// A row may have a million portions, so they are not sorted.
static void keep_if_heavy(struct weight *heaviest, struct weight weight)
{
	int rank = MAX_PORTIONS;
	for (; rank > 0 && (!heaviest[rank - 1].number ||
	                    heaviest[rank - 1].footprint_bytes < weight.footprint_bytes);
	     rank--)
		heaviest[rank] = heaviest[rank - 1];
	heaviest[rank] = weight;
}

struct portions breakdown_portions(const struct table *table, const struct row *row,
                                   enum portion_key key)
{
	size_t count = key == PORTION_STACK ? row_bucket_count(row) : row->share_count;
	g_autofree uint32_t *numbers = g_new0(uint32_t, count);
	g_autoptr(GArray) weights = weigh(table, row, key, numbers, count);
	struct weight heaviest[MAX_PORTIONS + 1] = {0};
	for (guint i = 0; i < weights->len; i++)
		keep_if_heavy(heaviest, g_array_index(weights, struct weight, i));

	struct portions portions = {.count = weights->len};
	g_autofree uint8_t *ranks = g_new0(uint8_t, weights->len + 1); // by number, from 1
	for (uint32_t rank = 0; rank < MIN(portions.count, MAX_PORTIONS); rank++)
		ranks[heaviest[rank].number] = (uint8_t)(rank + 1);
	for (uint32_t i = 0, next = 0; i < row->share_count; i++) {
		struct share share = row->shares[i];
		for (uint32_t part = 0; part < parts_in(share, key); part++) {
			uint8_t rank = ranks[numbers[next++]];
			if (!rank)
				continue;
			struct portion *portion = &portions.heaviest[rank - 1];
			struct figures figures = part_figures(table, share, key);
			figures_add(&portion->figures, &figures, 1);
			portion->example = share.bucket;
			portion->site = share.stacks[part].site;
		}
	}
	return portions;
}

// Of one element.
struct type_parts {
	const struct type *type;
	int64_t vtable_bytes;
	int64_t hole_bytes;
};

static struct type_parts parts_of(const struct table *table, const struct type *type)
{
	struct type_parts parts = {type, 0, (int64_t)layout_padding_bytes(table->layouts, type)};
	g_autoptr(GArray) spans = layout_spans(type);
	for (guint i = 0; i < spans->len; i++) {
		const struct span *span = &g_array_index(spans, struct span, i);
		if (span->kind == SPAN_VTABLE)
			parts.vtable_bytes += (int64_t)span->size_bits / 8;
		if (span->kind == SPAN_TAIL_PADDING && span->depth == 0)
			parts.hole_bytes -= (int64_t)span->size_bits / 8;
	}
	return parts;
}

static void add_share(const struct table *table, struct share share, struct type_parts parts,
                      int64_t *bytes)
{
	const struct allocator_model *model = table->query.model;
	struct figures figures = share_figures(table, share);
	uint64_t request = pricing_mean_request(share.bucket, table->query.view);
	int64_t elements = (int64_t)pricing_elements(share.bucket, request) * figures.blocks;
	int64_t payload = figures.round16_bytes - figures.slack16_bytes;
	int64_t typed = MIN((int64_t)pricing_instance_bytes(parts.type, model) * elements, payload);
	uint64_t asked = pricing_request(share.bucket, request, model);
	int64_t rounding =
	        MIN((int64_t)(round16(asked) - asked) * figures.blocks, figures.slack_bytes);

	bytes[PART_VTABLE] += parts.vtable_bytes * elements;
	bytes[PART_MEMBERS] += typed - parts.vtable_bytes * elements - figures.padding_bytes;
	bytes[PART_HOLES] += parts.hole_bytes * elements;
	bytes[PART_TAIL_PADDING] += figures.padding_bytes - parts.hole_bytes * elements;
	bytes[PART_EXTRA] += payload - typed;
	bytes[PART_HIDDEN_HEADER] += figures.requested_bytes - payload;
	bytes[PART_ROUNDING] += rounding;
	bytes[PART_SLACK] += figures.slack_bytes - rounding;
	bytes[PART_OVERHEAD] += figures.overhead_bytes;
}

void breakdown_anatomy(const struct table *table, const struct row *row, int64_t bytes[PART_COUNT])
{
	struct type_parts parts = {0};
	memset(bytes, 0, PART_COUNT * sizeof *bytes);
	for (uint32_t i = 0; i < row->share_count; i++) {
		const struct typing *typing = row->shares[i].bucket->typing;
		const struct type *type = typing ? typing->type : NULL;
		if (!type)
			continue;
		if (type != parts.type)
			parts = parts_of(table, type);
		add_share(table, row->shares[i], parts, bytes);
	}
}
