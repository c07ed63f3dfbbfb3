// Blocks with the same contents, of which one copy would do.
#include "advice/kinds.h"
#include "base/number_text.h"

// What each distinct value costs in a table of pointers that is two thirds full.
#define TABLE_ENTRY_BYTES 12
#define MIN_ROW_PART 20

static const struct finding_kind kind = {"duplicates",
                                         "Look each new value up in a table, and keep a pointer to "
                                         "the one copy. A shared value must "
                                         "not be changed.",
                                         PROOF_NONE};

static void apply(G_GNUC_UNUSED const struct table *table,
                  G_GNUC_UNUSED const struct proposal *proposal, struct lot lot,
                  struct outcome *outcome)
{
	outcome->blocks -= MIN(lot.inside.duplicates, outcome->blocks);
	outcome->cost_bytes += (int64_t)outcome->blocks * TABLE_ENTRY_BYTES;
}

void find_duplicates(struct search *search, const struct row *row)
{
	if (row->figures.duplicate_bytes <= row->figures.footprint_bytes / MIN_ROW_PART)
		return;
	struct proposal proposal = search_observed(
	        search, row, (struct proposal){.finding.kind = &kind, .apply = apply});
	if (!search_is_notable(search, proposal.finding.saving_bytes))
		return;
	int64_t texts = 0;
	double distinct = 0;
	const char *example = NULL;
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct lot lot = lot_of(search->table, row->shares[i], NULL);
		const struct bucket_contents *contents = lot.inside.contents;
		texts += contents && contents->is_text ? (int64_t)lot.blocks : 0;
		distinct += (double)(lot.blocks - MIN(lot.inside.duplicates, lot.blocks));
		example = example ?: contents ? contents->example : NULL;
	}
	bool is_text = 2 * texts > row->figures.blocks;
	g_autofree char *all = count_text(row->figures.blocks);
	g_autofree char *few = count_text((int64_t)distinct);
	g_autofree char *which = distinct > 0 ? g_strdup_printf("%s distinct", few)
	                                      : g_strdup("all copies of others");
	g_autofree char *such =
	        example ? g_strdup_printf(", such as \"%s\"", example) : g_strdup("");
	const char *owner = search_holder_of(row);
	proposal.brief = is_text ? "intern the strings" : "share equal blocks";
	search_propose(search, proposal, "%s %s, %s%s: %s them%s%s", all,
	               is_text ? "strings" : "blocks", which, such, is_text ? "intern" : "share",
	               owner ? "; held by " : "", owner ?: "");
}
