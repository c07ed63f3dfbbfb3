#include "advice/search.h"

#define MIN_NOTABLE_BYTES 128
#define MIN_LARGE_BYTES 1024

void search_propose(struct search *search, struct proposal proposal, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	proposal.finding.text = g_string_chunk_insert_const(search->table->strings, text);
	g_array_append_val(search->proposals, proposal);
}

bool search_has(const struct search *search, const char *kind)
{
	for (guint i = 0; i < search->proposals->len; i++)
		if (g_str_equal(
		            g_array_index(search->proposals, struct proposal, i).finding.kind->name,
		            kind))
			return true;
	return false;
}

bool search_is_notable(const struct search *search, int64_t bytes)
{
	return bytes >= MAX(search->notable_bytes, MIN_NOTABLE_BYTES);
}

bool search_is_large(const struct search *search, int64_t bytes)
{
	return bytes >= MAX(search->large_bytes, MIN_LARGE_BYTES);
}

static int64_t outcome_saving(struct lot lot, const struct outcome *outcome)
{
	struct lot kept = lot;
	struct lot freed = lot;
	kept.blocks = MIN(outcome->blocks, lot.blocks);
	freed.blocks -= kept.blocks;
	uint64_t fewer = outcome->fewer_bytes + lot_retyped_bytes(lot, outcome->type);
	return lot_saving(kept, fewer) + lot_touched_bytes(freed) - outcome->cost_bytes;
}

int64_t search_price(const struct table *table, const struct row *row,
                     const struct proposal *const *proposals, size_t count)
{
	int64_t saving = 0;
	for (uint32_t i = 0; count && i < row->share_count; i++) {
		struct lot lot = lot_of(table, row->shares[i], NULL);
		const struct typing *typing = lot.bucket->typing;
		struct outcome outcome = {.type = typing ? typing->type : NULL,
		                          .blocks = lot.blocks};
		for (size_t at = 0; at < count; at++)
			proposals[at]->apply(table, proposals[at], lot, &outcome);
		saving += outcome_saving(lot, &outcome);
	}
	return saving;
}
