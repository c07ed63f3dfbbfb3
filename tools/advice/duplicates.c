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

static bool is_string(const struct search *search, const struct member *member)
{
	return member->type && member->type->library && member->elements == 1 &&
	       (g_str_equal(member->type->name, "alloc::string::String") ||
	        g_str_equal(search_short_name(search, member->type->name), "string"));
}

int64_t interning_cost_bytes(const struct search *search, struct lot lot,
                             const struct member_use *use, uint64_t strings)
{
	const struct type *type = use->type;
	uint32_t member = use->member;
	const GArray *owners = lot.inside.reading->owners;
	for (guint i = 0; is_string(search, layout_member(type, member)) && i < owners->len; i++) {
		const struct owner *owner = &g_array_index(owners, struct owner, i);
		if (owner->holder != type || owner->member != member ||
		    owner->duplicates < MAX(owner->containers / 2, MIN_JUDGED_INSTANCES))
			continue;
		// Short strings have no blocks to compare, and so count as distinct.
		double all = (double)MAX(MAX(owner->containers, use->used), 1);
		double distinct = MAX(1 - (double)owner->duplicates / all, 0);
		uint64_t each =
		        block_cost_footprint(lot_cost(lot, STRING_NODE_BYTES)) - TABLE_ENTRY_BYTES;
		return (int64_t)((double)strings * distinct * (double)each);
	}
	return -1;
}

// A std::string cannot share its text, so it becomes a pointer to one in a set. For a member, that
// is advice to its holder. Elsewhere, as in a container's entries, it counts here.
static uint64_t holders_saving(const struct search *search, const struct row *row, double distinct)
{
	g_autofree char *label = type_label(search->table, row);
	struct lot lot = row_lot(row, 0);
	if (g_strcmp0(label, "string storage") != 0 ||
	    (lot.owner && lot.owner->kind == OWNER_MEMBER &&
	     is_string(search, layout_member(lot.owner->holder, lot.owner->member))))
		return 0;
	double blocks = (double)row->figures.blocks;
	double bytes = blocks * (STRING_BYTES - POINTER_BYTES) -
	               distinct * (double)block_cost_footprint(lot_cost(lot, STRING_NODE_BYTES));
	return (uint64_t)(1000 * MAX(bytes, 0) / blocks);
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
	proposal.detail = holders_saving(search, row, distinct);
	if (proposal.detail)
		proposal = search_observed(search, row, proposal);
	g_autofree char *label = type_label(search->table, row);
	bool is_object = row_type(row) && row_type(row)->kind == TYPE_OBJC_CLASS;
	bool is_text = 2 * texts > row->figures.blocks ||
	               (label && strstr(label, is_object ? "String" : "String storage"));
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
	               is_text     ? "string"
	               : is_object ? "object"
	                           : "block",
	               is_one ? "" : "s", which, such, is_text ? "intern" : "share",
	               is_one ? "it" : "them", owner ? "; held by " : "", owner ?: "");
}
