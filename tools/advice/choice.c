#include "advice/choice.h"

#include <inttypes.h>

#define NAMED_CHANGES 3
// Further changes that add no more than this part to the best one are not worth making.
#define SLIGHT_PART 100

static bool is_sure(const struct proposal *proposal)
{
	return proposal->finding.certainty != CERTAINTY_AT_MOST;
}

static bool is_combinable(const struct proposal *proposal)
{
	return (proposal->apply || proposal->finding.member_type) && is_sure(proposal);
}

static bool is_better(const struct proposal *left, const struct proposal *right)
{
	int64_t lefts = left->finding.saving_bytes;
	int64_t rights = right->finding.saving_bytes;
	if (lefts > 0 && rights > 0 && is_sure(left) != is_sure(right))
		return is_sure(left);
	return lefts != rights ? lefts > rights : left < right;
}

// A member can be changed in one way only.
static bool is_outdone(const struct proposal *proposal, const GArray *proposals)
{
	for (guint i = 0; proposal->finding.member && i < proposals->len; i++) {
		const struct proposal *rival = &g_array_index(proposals, struct proposal, i);
		if (is_combinable(rival) && is_better(rival, proposal) &&
		    rival->finding.member_type == proposal->finding.member_type &&
		    g_strcmp0(rival->finding.member, proposal->finding.member) == 0)
			return true;
	}
	return false;
}

static int64_t price(const struct table *table, const struct row *row, const GPtrArray *set)
{
	return search_price(table, row, (const struct proposal *const *)set->pdata, set->len);
}

static void gather(GArray *proposals, guint first, GPtrArray *set)
{
	for (guint i = first; i < proposals->len; i++) {
		struct proposal *proposal = &g_array_index(proposals, struct proposal, i);
		if (is_combinable(proposal) && !is_outdone(proposal, proposals))
			g_ptr_array_add(set, proposal);
	}
}

int64_t choice_best_saving(const struct table *table, const struct row *row, GArray *proposals,
                           guint first)
{
	g_autoptr(GPtrArray) set = g_ptr_array_new();
	gather(proposals, first, set);
	int64_t saving = price(table, row, set);
	for (guint i = first; i < proposals->len; i++)
		saving = MAX(saving,
		             g_array_index(proposals, struct proposal, i).finding.saving_bytes);
	return saving;
}

// Starts from all, since several changes may drop a size class where none does alone.
static int64_t combine(const struct table *table, const struct row *row, GArray *proposals,
                       GPtrArray *set)
{
	gather(proposals, 0, set);
	if (set->len < 2)
		return 0;
	int64_t saving = price(table, row, set);
	// The less sure are the first to go.
	for (int certainty = CERTAINTY_OBSERVED; certainty >= CERTAINTY_CERTAIN; certainty--) {
		for (guint i = set->len; i-- > 0;) {
			struct proposal *proposal = set->pdata[i];
			if ((int)proposal->finding.certainty != certainty)
				continue;
			g_ptr_array_remove_index(set, i);
			int64_t without = price(table, row, set);
			if (without < saving)
				g_ptr_array_insert(set, (int)i, proposal);
			saving = MAX(saving, without);
		}
	}
	return saving;
}

static const char *member_name(const struct proposal *proposal)
{
	return layout_member(proposal->finding.member_type, proposal->finding.member_index)->name
	               ?: "(anonymous)";
}

// "drop hook, version", for the members that are changed as the one at that index is. Untyped
// blocks of several sizes have the same offsets, which are named once.
static void append_members(GString *text, const GPtrArray *set, guint first)
{
	const char *verb = ((const struct proposal *)set->pdata[first])->brief;
	g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
	guint count = 0;
	for (guint i = 0; i < set->len; i++) {
		const struct proposal *proposal = set->pdata[i];
		if (!proposal->finding.member_type || proposal->brief != verb)
			continue;
		if (i < first)
			return;
		if (!g_hash_table_add(named, (char *)member_name(proposal)))
			continue;
		if (!count++)
			g_string_append_printf(text, "%s%s", text->len ? "; " : "", verb);
		if (count <= NAMED_CHANGES)
			g_string_append_printf(text, "%s %s", count > 1 ? "," : "",
			                       member_name(proposal));
	}
	if (count > NAMED_CHANGES)
		g_string_append_printf(text, " and %u more", count - NAMED_CHANGES);
}

// The sizes of the heaviest type whose members change.
static void append_sizes(GString *text, const struct table *table, const struct row *row,
                         const GPtrArray *set, bool reorders)
{
	const struct type *type = NULL;
	uint64_t fewer = 0, most_bytes = 0;
	for (guint i = 0; i < row->lots->len; i++) {
		struct lot lot = row_lot(row, i);
		if (!lot_edited_type(lot) || lot.blocks * lot.requested < most_bytes)
			continue;
		uint64_t bytes =
		        search_edited_bytes(table, lot_edited_type(lot),
		                            (const struct proposal *const *)set->pdata, set->len);
		if (!bytes)
			continue;
		type = lot_edited_type(lot);
		fewer = bytes;
		most_bytes = lot.blocks * lot.requested;
	}
	if (fewer)
		g_string_append_printf(
		        text, "%s: %" PRIu64 " -> %" PRIu64, reorders ? "; reorder" : "",
		        type->size,
		        (reorders ? reorder_best(table->layouts, type) : type)->size - fewer);
}

static const char *text_of(const struct table *table, const struct row *row, const GPtrArray *set)
{
	g_autoptr(GString) text = g_string_new(NULL);
	bool reorders = false;
	for (guint i = 0; set->len > 1 && i < set->len; i++) {
		const struct proposal *proposal = set->pdata[i];
		reorders |= proposal->finding.certainty == CERTAINTY_CERTAIN;
		if (proposal->finding.member_type)
			append_members(text, set, i);
	}
	bool edits = text->len > 0;
	if (edits)
		append_sizes(text, table, row, set, reorders);
	for (guint i = 0; i < set->len; i++) {
		const struct proposal *proposal = set->pdata[i];
		if (set->len == 1)
			g_string_printf(text, "%s%s", proposal->finding.text,
			                proposal->aside ?: "");
		else if (!proposal->finding.member_type &&
		         !(edits && proposal->finding.certainty == CERTAINTY_CERTAIN))
			g_string_append_printf(text, "%s%s", text->len ? "; " : "",
			                       proposal->brief ?: proposal->finding.text);
	}
	return g_string_chunk_insert_const(table->strings, text->str);
}

struct advice choice_make(const struct table *table, const struct row *row, GArray *proposals)
{
	if (!proposals->len)
		return (struct advice){0};
	struct proposal *best = &g_array_index(proposals, struct proposal, 0);
	for (guint i = 1; i < proposals->len; i++)
		if (is_better(&g_array_index(proposals, struct proposal, i), best))
			best = &g_array_index(proposals, struct proposal, i);
	g_autoptr(GPtrArray) set = g_ptr_array_new();
	struct advice advice = {.saving_bytes = combine(table, row, proposals, set)};
	int64_t alone = is_sure(best) ? MAX(best->finding.saving_bytes, 0) : 0;
	if (advice.saving_bytes <= alone + alone / SLIGHT_PART) {
		g_ptr_array_set_size(set, 0);
		g_ptr_array_add(set, best);
		advice.saving_bytes = best->finding.saving_bytes;
	}
	for (guint i = 0; i < set->len; i++) {
		struct finding *finding = &((struct proposal *)set->pdata[i])->finding;
		finding->advised = true;
		advice.certainty = MAX(advice.certainty, finding->certainty);
	}
	advice.text = text_of(table, row, set);
	return advice;
}
