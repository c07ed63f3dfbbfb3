#include "advice/choice.h"

#define NAMED_CHANGES 3

static bool is_sure(const struct proposal *proposal)
{
	return proposal->finding.certainty != CERTAINTY_AT_MOST;
}

static bool is_combinable(const struct proposal *proposal)
{
	return proposal->apply && is_sure(proposal);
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
		    g_strcmp0(rival->finding.member, proposal->finding.member) == 0)
			return true;
	}
	return false;
}

static int64_t price(const struct table *table, const struct row *row, const GPtrArray *set)
{
	return search_price(table, row, (const struct proposal *const *)set->pdata, set->len);
}

// Starts from all, since several changes may drop a size class where none does alone.
static int64_t combine(const struct table *table, const struct row *row, GArray *proposals,
                       GPtrArray *set)
{
	for (guint i = 0; i < proposals->len; i++) {
		struct proposal *proposal = &g_array_index(proposals, struct proposal, i);
		if (is_combinable(proposal) && !is_outdone(proposal, proposals))
			g_ptr_array_add(set, proposal);
	}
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

static const char *text_of(const struct table *table, const GPtrArray *set)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (guint i = 0; i < MIN(set->len, NAMED_CHANGES); i++) {
		const struct proposal *proposal = set->pdata[i];
		g_string_append_printf(text, "%s%s%s", i ? "; " : "", proposal->finding.text,
		                       set->len == 1 && proposal->aside ? proposal->aside : "");
	}
	if (set->len > NAMED_CHANGES)
		g_string_append_printf(text, "; and %u more", set->len - NAMED_CHANGES);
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
	if (advice.saving_bytes <= (is_sure(best) ? MAX(best->finding.saving_bytes, 0) : 0)) {
		g_ptr_array_set_size(set, 0);
		g_ptr_array_add(set, best);
		advice.saving_bytes = best->finding.saving_bytes;
	}
	for (guint i = 0; i < set->len; i++) {
		struct finding *finding = &((struct proposal *)set->pdata[i])->finding;
		finding->advised = true;
		advice.certainty = MAX(advice.certainty, finding->certainty);
	}
	advice.text = text_of(table, set);
	return advice;
}
