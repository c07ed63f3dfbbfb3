#include "layout/order_rules.h"

#define CACHE_LINE_BYTES 64
#define CACHE_LINE_BITS (UINT64_C(8) * CACHE_LINE_BYTES)
#define LARGEST_SCALAR_BITS 128

static bool starts_cache_line(const struct member *member)
{
	return member->alignment >= CACHE_LINE_BYTES;
}

// As in `char first[0]; ... char last[0];`, between which code clears or copies.
static bool is_marker(const struct member *member)
{
	return member->size_bits == 0 && !layout_is_empty(member);
}

// The member after it is then the storage of that tail.
static bool runs_on(const struct member *member)
{
	const struct member *tail = layout_tail_of(member);
	return tail && tail != member && tail->size_bits == 0;
}

// C inherits by putting the parent first.
static bool may_be_parent(const struct member *member)
{
	return member->type && member->elements == 1 && !layout_is_empty(member) &&
	       !member->type->lends_tail;
}

static bool may_be_tail(const struct plan *plan, const struct member *last,
                        enum strictness strictness)
{
	// The oldest captures do not mark the tails inside a union.
	bool unmarked = plan->type->language == LANGUAGE_UNKNOWN && last->type;
	return layout_tail_of(last) || unmarked ||
	       (strictness == RULES_GENTLE &&
	        (last->elements > 1 || (last->type && last->type->kind == TYPE_UNION)));
}

bool piece_has_attribute(const struct piece *piece)
{
	return piece->member.has_alignas || piece->shares_tail || layout_is_empty(&piece->member);
}

static bool stays(const struct plan *plan, uint32_t index, enum strictness strictness)
{
	const struct piece *piece = &plan->pieces[index];
	const struct member *member = &piece->member;
	if (plan->type->library || member->role != MEMBER_FIELD || is_marker(member) ||
	    starts_cache_line(member) || runs_on(member))
		return true;
	if (index == 0 ? may_be_parent(member) : runs_on(&piece[-1].member))
		return true;
	if (index + 1 == plan->count && may_be_tail(plan, member, strictness))
		return true;
	return strictness == RULES_GENTLE && piece_has_attribute(piece);
}

uint32_t *order_rules_runs(const struct plan *plan, enum strictness strictness)
{
	uint32_t *runs = g_new0(uint32_t, plan->count);
	for (uint32_t i = 1; i < plan->count; i++) {
		bool new_label = plan->pieces[i].member.access != plan->pieces[i - 1].member.access;
		runs[i] = runs[i - 1] + (stays(plan, i - 1, strictness) ||
		                         stays(plan, i, strictness) ||
		                         (strictness == RULES_GENTLE && new_label));
	}
	return runs;
}

// Members are built in their order and destroyed in reverse, and one may use another meanwhile.
static bool keeps_turn(const struct type *owner, const struct member *member)
{
	if (owner->kind == TYPE_OBJC_CLASS)
		return false;
	if (owner->language == LANGUAGE_UNKNOWN)
		return member->type ||
		       (member->elements == 1 && member->size_bits > LARGEST_SCALAR_BITS);
	return member->is_undescribed || (member->type && member->type->has_destructor);
}

static bool shares_line(const struct member *first, uint64_t first_bits, uint64_t later_bits)
{
	return (first_bits + MAX(first->size_bits, 1) - 1) / CACHE_LINE_BITS >=
	       later_bits / CACHE_LINE_BITS;
}

bool order_rules_allow(const struct plan *plan, const uint32_t *order, const uint64_t *offsets_bits)
{
	uint32_t last_turn = 0;
	const struct member *aligned = NULL;
	uint64_t aligned_bits = 0;
	for (uint32_t i = 0; i < plan->count; i++) {
		const struct member *member = &plan->pieces[order[i]].member;
		if (keeps_turn(plan->type, member)) {
			if (order[i] < last_turn)
				return false;
			last_turn = order[i];
		}
		if (starts_cache_line(member)) {
			aligned = member;
			aligned_bits = offsets_bits[order[i]];
		} else if (aligned && shares_line(aligned, aligned_bits, offsets_bits[order[i]]) &&
		           !shares_line(aligned, aligned->offset_bits, member->offset_bits)) {
			return false;
		}
	}
	return true;
}
