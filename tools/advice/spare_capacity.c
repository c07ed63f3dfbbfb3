// Containers with room that they do not use, and blocks whose tails hold nothing.
#include "advice/kinds.h"
#include "analysis/type_label.h"

#define MIN_ROW_PART 20

static const struct finding_kind kind = {
        "spare_capacity",
        "The blocks are larger than what they hold. Ask for less at first, or trim them once they "
        "are filled.",
        PROOF_SMALLER_BLOCKS};

static void apply(G_GNUC_UNUSED const struct table *table, const struct proposal *proposal,
                  G_GNUC_UNUSED struct lot lot, struct outcome *outcome)
{
	outcome->trimming = (enum trimming)proposal->detail;
}

static enum spare_kind main_kind(const struct row *row)
{
	int64_t bytes[SPARE_TAIL + 1] = {0};
	enum spare_kind most = SPARE_NONE;
	for (guint i = 0; i < row->lots->len; i++) {
		struct lot lot = row_lot(row, i);
		enum spare_kind spare =
		        lot.inside.contents ? lot.inside.contents->spare : SPARE_NONE;
		bytes[spare] += lot.spare_bytes;
		most = bytes[spare] > bytes[most] ? spare : most;
	}
	return most;
}

// The blocks that the text speaks of: the row, or those of another owner than the row's, if that
// one has most of what is spare.
static struct row subject_of(const struct row *row)
{
	struct lot most = row_lot(row, 0);
	for (guint i = 1; i < row->lots->len; i++)
		most = row_lot(row, i).spare_bytes > most.spare_bytes ? row_lot(row, i) : most;
	if (!row->owner || !most.owner || g_str_equal(most.owner->name, row->owner))
		return *row;
	struct row part = {.owner = most.owner->name};
	for (guint i = 0; i < row->lots->len; i++) {
		struct lot lot = row_lot(row, i);
		if (lot.owner != most.owner)
			continue;
		part.figures.spare_bytes += lot.spare_bytes;
		part.figures.requested_bytes += (int64_t)(lot.viewed_blocks * lot.requested);
	}
	return 2 * part.figures.spare_bytes > row->figures.spare_bytes ? part : *row;
}

void find_spare_capacity(struct search *search, const struct row *row)
{
	const struct figures *figures = &row->figures;
	if (figures->spare_bytes <= figures->footprint_bytes / MIN_ROW_PART)
		return;
	struct proposal proposal = search_observed(
	        search, row,
	        (struct proposal){.finding.kind = &kind,
	                          .apply = apply,
	                          .detail = search->in_framework ? TRIM_FROM_OUTSIDE : TRIM_ALL});
	if (!(search->in_framework ? search_is_large
	                           : search_is_notable)(search, proposal.finding.saving_bytes))
		return;
	g_autofree char *label = type_label(search->table, row);
	bool is_container = label && g_str_has_suffix(label, " storage");
	if (is_container)
		label[strlen(label) - strlen(" storage")] = '\0';
	struct row part = subject_of(row);
	figures = &part.figures;
	const char *owner = search_holder_of(search, &part);
	g_autofree char *subject =
	        g_strconcat(label
	                            ?: search->in_framework ? "the storage of the collections"
	                       : row->figures.blocks > 1    ? "each block"
	                                                    : "the block",
	                    owner ? " in " : NULL, owner, NULL);
	const char *full = search_percent(search, figures->requested_bytes - figures->spare_bytes,
	                                  figures->requested_bytes);
	enum spare_kind spare = main_kind(row);
	proposal.brief = spare == SPARE_SLOTS  ? "shrink the table"
	                 : spare == SPARE_TAIL ? "trim the tails"
	                                       : "reserve less";
	if (search->in_framework) {
		proposal.brief = "ask for less capacity";
		search_propose(
		        search, proposal,
		        "%s is %s full: ask for less capacity, or make none while it is empty",
		        subject, full);
		return;
	}
	if (figures->spare_bytes >= figures->requested_bytes && spare == SPARE_TAIL) {
		search_propose(search, proposal,
		               "%s holds nothing but zeros or one repeated element: allocate it "
		               "when it is first needed",
		               subject);
		return;
	}
	search_propose(search, proposal, "%s is %s%s full%s", subject,
	               spare == SPARE_SLOTS ? "at most " : "", full,
	               label && g_str_has_prefix(label, "deque<") ? ": use a vector"
	               : spare == SPARE_SLOTS ? ": reserve fewer slots, or rehash"
	               : spare == SPARE_TAIL
	                       ? ", and the rest is zero or repeats one element: trim it"
	               : is_container ? ": reserve less, or shrink_to_fit"
	                              : ": reserve less, or trim it once filled");
}
