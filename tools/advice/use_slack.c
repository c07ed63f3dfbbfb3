// Buffers that grow by realloc, and ignore the room that they were already given.
#include "advice/kinds.h"

#define MIN_ROUNDING_PART 16

static const struct finding_kind kind = {
        "use_slack",
        "These buffers grow by realloc. Take malloc_usable_size or malloc_good_size as their "
        "capacity: that room is paid for.",
        PROOF_LESS_ROUNDING};

void find_use_slack(struct search *search, const struct row *row)
{
	if (!search_is_large(search, row->figures.footprint_bytes))
		return;
	int64_t rounding = 0;
	for (guint i = 0; i < row->lots->len; i++) {
		struct lot lot = row_lot(row, i);
		if (lot.bucket->resized && !lot.bucket->asked)
			rounding += MAX(lot_paid_slack_bytes(lot), 0);
	}
	if (rounding >= row->figures.footprint_bytes / MIN_ROUNDING_PART &&
	    search_is_large(search, rounding))
		search_propose(search,
		               (struct proposal){.finding = {.kind = &kind,
		                                             .certainty = CERTAINTY_AT_MOST,
		                                             .saving_bytes = rounding}},
		               "use the slack: grow to malloc_size");
}
