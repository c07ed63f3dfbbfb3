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
static struct figures poolable(const struct row *row, uint64_t max_bytes)
{
	struct figures sum = {0};
	for (guint i = 0; i < row->lots->len; i++) {
		struct lot lot = row_lot(row, i);
		if (lot.bucket->max_requested > max_bytes || !is_poolable(row, lot.bucket) ||
		    !lot.footprint_bytes)
			continue;
		sum.blocks += (int64_t)lot.viewed_blocks;
		sum.footprint_bytes += lot.footprint_bytes;
		sum.overhead_bytes += lot.overhead_bytes;
		sum.slack_bytes += lot_paid_slack_bytes(lot);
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
	struct figures tiny = poolable(row, TINY_BYTES);
	bool rounded = has_one_size(row) &&
	               tiny.slack_bytes >= tiny.footprint_bytes / MIN_FIXED_ROUNDING_PART;
	if ((rounded || wastes(&tiny, MIN_TINY_WASTE_PART)) &&
	    propose(search, &tiny, "store inline or pool"))
		return;
	// The way out for blocks that are just over a class, if they cannot be shaved after all.
	if (!has_one_size(row) || !search_has(search, "shave"))
		return;
	struct figures all = poolable(row, UINT64_MAX);
	if (wastes(&all, MIN_SHAVED_WASTE_PART))
		propose(search, &all, "carve the blocks from a large one");
}
