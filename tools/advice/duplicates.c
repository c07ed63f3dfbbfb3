// Blocks with the same contents, of which one copy would do.
#include "advice/kinds.h"
#include "analysis/type_label.h"
#include "base/number_text.h"
#include "layout/layout.h"

// What each distinct value costs in a table of pointers that is two thirds full.
#define TABLE_ENTRY_BYTES 12
#define MIN_ROW_PART 20
#define POINTER_BYTES 8
#define STRING_BYTES 32
// A std::string in the node of a hash set, with its link and its hash.
#define STRING_NODE_BYTES 48

static const struct finding_kind kind = {
        "duplicates",
        "Look each new value up in a table, and keep a pointer to "
        "the one copy, also in place of a std::string. A shared value must "
        "not be changed.",
        PROOF_FEWER_COPIES};

// The proposal's detail is what the holders save, in thousandths of a byte for each block.
static void apply(G_GNUC_UNUSED const struct table *table, const struct proposal *proposal,
                  struct lot lot, struct outcome *outcome)
{
	outcome->cost_bytes -= (int64_t)(outcome->blocks * proposal->detail / 1000);
	outcome->blocks -= MIN(lot.inside.duplicates, outcome->blocks);
	outcome->cost_bytes += (int64_t)outcome->blocks * TABLE_ENTRY_BYTES;
}

// A std::string cannot share its text, so it becomes a pointer to one in a set, and its holder
// shrinks. That counts up to what is left of the row, which never saves more than it costs.
static uint64_t holders_saving(const struct search *search, const struct row *row, double distinct,
                               int64_t own_saving)
{
	g_autofree char *label = type_label(search->table, row);
	if (g_strcmp0(label, "string storage") != 0)
		return 0;
	struct lot lot = row_lot(row, 0);
	double blocks = (double)row->figures.blocks;
	const struct type *member =
	        lot.owner && lot.owner->kind == OWNER_MEMBER
	                ? layout_member(lot.owner->holder, lot.owner->member)->type
	                : NULL;
	// Inside a container, the size class of its holder is not known.
	uint64_t each = member && g_str_equal(search_short_name(search, member->name), "string")
	                        ? search_holder_saving(lot, POINTER_BYTES)
	                        : STRING_BYTES - POINTER_BYTES;
	double bytes = blocks * (double)each -
	               distinct * (double)block_cost_footprint(lot_cost(lot, STRING_NODE_BYTES));
	double room = (double)(row->figures.footprint_bytes - own_saving);
	return (uint64_t)(1000 * MAX(MIN(bytes, room), 0) / blocks);
}

// An object without ivars is there only to be itself.
static bool is_bare_object(const struct row *row)
{
	const struct type *type = row_type(row);
	return type && type->kind == TYPE_OBJC_CLASS &&
	       row->max_requested <= (uint64_t)row->shares[0].bucket->header_bytes + POINTER_BYTES;
}

void find_duplicates(struct search *search, const struct row *row)
{
	if (row->figures.duplicate_bytes <= row->figures.footprint_bytes / MIN_ROW_PART ||
	    is_bare_object(row))
		return;
	struct proposal proposal = search_observed(
	        search, row, (struct proposal){.finding.kind = &kind, .apply = apply});
	if (!search_is_notable(search, proposal.finding.saving_bytes))
		return;
	int64_t texts = 0;
	double distinct = 0;
	const char *example = NULL;
	for (guint i = 0; i < row->lots->len; i++) {
		struct lot lot = row_lot(row, i);
		const struct bucket_contents *contents = lot.inside.contents;
		// A struct that starts with a letter and padding only looks like text.
		const struct type *type = lot.bucket->typing ? lot.bucket->typing->type : NULL;
		bool is_struct = type && (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION);
		texts += contents && contents->is_text && !is_struct ? (int64_t)lot.blocks : 0;
		distinct += (double)(lot.blocks - MIN(lot.inside.duplicates, lot.blocks));
		example = example ?: contents ? contents->example : NULL;
	}
	proposal.detail = holders_saving(search, row, distinct, proposal.finding.saving_bytes);
	if (proposal.detail)
		proposal = search_observed(search, row, proposal);
	bool is_text = 2 * texts > row->figures.blocks;
	bool is_one = row->figures.blocks == 1;
	g_autofree char *all = count_text(row->figures.blocks);
	g_autofree char *few = count_text((int64_t)distinct);
	g_autofree char *which =
	        distinct > 0 ? g_strdup_printf("%s distinct", few)
	                     : g_strdup(is_one ? "a copy of another" : "all copies of others");
	g_autofree char *such =
	        example ? g_strdup_printf(", such as \"%s\"", example) : g_strdup("");
	const char *owner = search_holder_of(search, row);
	proposal.brief = is_text ? "intern the strings" : "share equal blocks";
	search_propose(search, proposal, "%s %s%s, %s%s: %s %s%s%s", all,
	               is_text ? "string" : "block", is_one ? "" : "s", which, such,
	               is_text ? "intern" : "share", is_one ? "it" : "them",
	               owner ? "; held by " : "", owner ?: "");
}
