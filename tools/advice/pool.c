// Blocks that would cost less inside their owner, or carved from a larger one.
#include "advice/kinds.h"

#define TINY_BYTES 32
#define MIN_BLOCKS 64
#define MIN_TINY_WASTE_PART 3
#define MIN_FIXED_ROUNDING_PART 4
#define MIN_SHAVED_WASTE_PART 16

static const struct finding_kind kind = {
        "pool",
        "Rounding and headers are much of what these blocks cost. Keep the bytes inside their "
        "owner, or carve the blocks from larger ones.",
        PROOF_BLOCKS_MOVED};

static bool has_one_size(const struct row *row)
{
	return row->min_requested == row->max_requested;
}

static bool is_poolable(const struct row *row, const struct bucket *bucket)
{
	// The runtime must allocate each object.
	if (row_type(row) && row_type(row)->kind == TYPE_OBJC_CLASS)
		return false;
	// Without a type, one size that never grows is the sign of a record.
	return !bucket_may_use_rounding(bucket) ||
	       (!row_type(row) && has_one_size(row) && !bucket->resized);
}

// Of the poolable blocks up to that size; nothing unless they are most of the row.
static struct figures poolable(const struct table *table, const struct row *row, uint64_t max_bytes)
{
	struct figures sum = {0};
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct share share = row_share(row, i);
		if (share.bucket->max_requested > max_bytes || !is_poolable(row, share.bucket))
			continue;
		struct figures figures = share_figures(table, share);
		struct lot lot = lot_of(table, share, NULL);
		figures.slack_bytes =
		        (int64_t)((double)(figures.slack_bytes - lot_untouched_bytes(lot)) *
		                  lot_resident_share(lot));
		figures_add(&sum, &figures, 1);
	}
	bool most =
	        sum.blocks >= MIN_BLOCKS && sum.footprint_bytes >= row->figures.footprint_bytes / 2;
	return most ? sum : (struct figures){0};
}

// Whether it was worth proposing.
static bool propose(struct search *search, const struct figures *blocks, const char *text)
{
	struct finding finding = {.kind = &kind,
	                          .certainty = CERTAINTY_AT_MOST,
	                          .saving_bytes = blocks->slack_bytes + blocks->overhead_bytes};
	if (!search_is_large(search, finding.saving_bytes))
		return false;
	search_propose(search, (struct proposal){.finding = finding}, "%s", text);
	return true;
}

static bool wastes(const struct figures *blocks, int part)
{
	return blocks->slack_bytes + blocks->overhead_bytes >= blocks->footprint_bytes / part;
}

void find_pool(struct search *search, const struct row *row)
{
	if (row->figures.blocks < MIN_BLOCKS)
		return;
	struct figures tiny = poolable(search->table, row, TINY_BYTES);
	bool rounded = has_one_size(row) &&
	               tiny.slack_bytes >= tiny.footprint_bytes / MIN_FIXED_ROUNDING_PART;
	if ((rounded || wastes(&tiny, MIN_TINY_WASTE_PART)) &&
	    propose(search, &tiny, "store inline or pool"))
		return;
	// The way out for blocks that are just over a class, if they cannot be shaved after all.
	if (!has_one_size(row) || !search_has(search, "shave"))
		return;
	struct figures all = poolable(search->table, row, UINT64_MAX);
	if (wastes(&all, MIN_SHAVED_WASTE_PART))
		propose(search, &all, "carve the blocks from a large one");
}
