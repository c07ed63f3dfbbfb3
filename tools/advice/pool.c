// Blocks that would cost less inside their owner, or carved from a larger one.
#include "advice/kinds.h"

#define TINY_BYTES 32
#define MIN_BLOCKS 64
#define MIN_TINY_WASTE_PART 3
#define MIN_SHAVED_WASTE_PART 16

static const struct finding_kind kind = {
        "pool",
        "Rounding and headers are much of what these blocks cost. Keep the bytes inside their "
        "owner, or carve the blocks from larger ones.",
        PROOF_BLOCKS_MOVED};

// The runtime must allocate each object.
static bool is_poolable(const struct bucket *bucket)
{
	const struct type *type = bucket->typing ? bucket->typing->type : NULL;
	return !bucket_may_use_rounding(bucket) && !(type && type->kind == TYPE_OBJC_CLASS);
}

// The rounding and headers of the blocks up to that size; 0 unless those blocks are most of the
// row, and these are that part of their cost.
static int64_t pooling_saving(const struct table *table, const struct row *row, uint64_t max_bytes,
                              int min_part)
{
	struct figures sum = {0};
	int64_t untouched = 0;
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct share share = row->shares[i];
		if (share.bucket->max_requested > max_bytes || !is_poolable(share.bucket))
			continue;
		struct figures figures = table_share_figures(table, share);
		figures_add(&sum, &figures, 1);
		if (share.bucket->max_requested > TINY_BYTES)
			untouched += lot_untouched_bytes(lot_of(table, share, NULL));
	}
	int64_t saving = sum.slack_bytes + sum.overhead_bytes - untouched;
	bool pays = sum.blocks >= MIN_BLOCKS && saving >= sum.footprint_bytes / min_part &&
	            sum.footprint_bytes >= row->figures.footprint_bytes / 2;
	return pays ? saving : 0;
}

void find_pool(struct search *search, const struct row *row)
{
	if (row->figures.blocks < MIN_BLOCKS)
		return;
	int64_t saving = pooling_saving(search->table, row, TINY_BYTES, MIN_TINY_WASTE_PART);
	bool tiny = saving > 0;
	// The way out for blocks that are just over a class, and cannot be shaved after all.
	if (!tiny && row->min_requested == row->max_requested && search_has(search, "shave"))
		saving = pooling_saving(search->table, row, UINT64_MAX, MIN_SHAVED_WASTE_PART);
	if (search_is_large(search, saving))
		search_propose(search,
		               (struct proposal){.finding = {.kind = &kind,
		                                             .certainty = CERTAINTY_AT_MOST,
		                                             .saving_bytes = saving}},
		               tiny ? "store inline or pool" : "carve the blocks from a large one");
}
