// Packing each run tightly says how small the type can get, but moves nearly every member. So a
// beam search starts from the present order and moves one member at a time until it is as small.
#include "layout/order_search.h"

#include "base/order.h"
#include "common/allocator_model.h"
#include "layout/order_rules.h"
#include "layout/packing.h"

#include <string.h>

#define MAX_BEAM_WIDTH 32
#define BEAM_AREA 4096 // the width, times the square of the number of members
#define MAX_PLACEMENTS 4000000
#define MAX_FRUITLESS_MOVES 2
// In a larger type, a member moves only into a hole or to an end of its run.
#define MAX_FREELY_MOVED 16

struct candidate {
	uint32_t *order;
	struct outcome outcome;
	uint64_t hole_bits; // inside runs, where closing one may not show in the end at once
	uint32_t
	        unmoved; // members at the start, which are often a header that other structs repeat
	uint64_t disorder; // how far the members are from their old places
};

struct search {
	const struct plan *plan;
	enum order_goal goal;
	const uint32_t *runs;
	uint64_t *offsets_bits; // of the order that was last rated
	int64_t placements_left;
	struct candidate best;
	uint32_t best_moves;
	bool any_order; // however many members it moves
};

struct beam {
	uint32_t width;
	uint32_t count;
	struct candidate candidates[MAX_BEAM_WIDTH + 1]; // the most promising first
};

bool outcome_is_better(struct outcome a, struct outcome b, enum order_goal goal)
{
	return a.size < b.size || (goal == GOAL_END && a.size == b.size &&
	                           round_up(a.end_bits, 8) < round_up(b.end_bits, 8));
}

static uint32_t *copy_order(const struct search *search, const uint32_t *order)
{
	return g_memdup2(order, search->plan->count * sizeof *order);
}

static uint64_t hole_bits_before(const struct search *search, const uint32_t *order, uint32_t at)
{
	uint64_t start = search->offsets_bits[order[at]];
	uint64_t end = search->offsets_bits[order[at - 1]] +
	               search->plan->pieces[order[at - 1]].member.size_bits;
	return start - MIN(start, end);
}

// The candidate borrows the order.
static struct candidate rate(struct search *search, uint32_t *order)
{
	uint32_t count = search->plan->count;
	struct candidate candidate = {
	        .order = order, .outcome = plan_place(search->plan, order, search->offsets_bits)};
	search->placements_left -= count;
	for (uint32_t i = 1; i < count; i++)
		if (i + 1 < count && search->runs[i + 1] == search->runs[i])
			candidate.hole_bits += hole_bits_before(search, order, i);
	while (candidate.unmoved < count && order[candidate.unmoved] == candidate.unmoved)
		candidate.unmoved++;
	for (uint32_t i = candidate.unmoved; i < count; i++)
		candidate.disorder += ((uint64_t)order[i] - i) * ((uint64_t)order[i] - i);
	return candidate;
}

static int compare_likeness(const struct candidate *a, const struct candidate *b)
{
	return ORDER(b->unmoved, a->unmoved) ?: ORDER(a->disorder, b->disorder);
}

static void keep_if_best(struct search *search, struct candidate candidate, uint32_t moves)
{
	struct candidate *best = &search->best;
	if (outcome_is_better(best->outcome, candidate.outcome, search->goal))
		return;
	if (outcome_is_better(candidate.outcome, best->outcome, search->goal) ||
	    (moves == search->best_moves && compare_likeness(&candidate, best) < 0)) {
		g_free(best->order);
		*best = candidate;
		best->order = copy_order(search, candidate.order);
		search->best_moves = moves;
	}
}

static int compare_promise(const struct candidate *a, const struct candidate *b)
{
	return ORDER(a->outcome.end_bits, b->outcome.end_bits) ?: ORDER(a->hole_bits, b->hole_bits) ?: compare_likeness(a, b);
}

static void beam_add(struct beam *beam, const struct search *search, struct candidate candidate)
{
	uint32_t at = beam->count;
	for (; at > 0 && compare_promise(&candidate, &beam->candidates[at - 1]) < 0; at--)
		;
	if (at == beam->width)
		return;
	for (uint32_t i = 0; i < at; i++)
		if (!memcmp(beam->candidates[i].order, candidate.order,
		            search->plan->count * sizeof(uint32_t)))
			return;
	candidate.order = copy_order(search, candidate.order);
	memmove(&beam->candidates[at + 1], &beam->candidates[at],
	        (beam->count - at) * sizeof candidate);
	beam->candidates[at] = candidate;
	if (++beam->count > beam->width)
		g_free(beam->candidates[--beam->count].order);
}

static void beam_clear(struct beam *beam)
{
	while (beam->count)
		g_free(beam->candidates[--beam->count].order);
}

static void move(uint32_t *order, uint32_t from, uint32_t to)
{
	uint32_t piece = order[from];
	if (from < to)
		memmove(order + from, order + from + 1, (to - from) * sizeof *order);
	else
		memmove(order + to + 1, order + to, (from - to) * sizeof *order);
	order[to] = piece;
}

// The places before which a member is worth putting; the last is the end of the type.
static GArray *find_gaps(struct search *search, uint32_t *order)
{
	uint32_t count = search->plan->count;
	GArray *gaps = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	rate(search, order);
	for (uint32_t at = 0; at <= count; at++)
		if (count <= MAX_FREELY_MOVED || at == 0 || at == count ||
		    search->runs[at] != search->runs[at - 1] || hole_bits_before(search, order, at))
			g_array_append_val(gaps, at);
	return gaps;
}

static void try_each_move(struct search *search, uint32_t *order, uint32_t moves, struct beam *next)
{
	g_autoptr(GArray) gaps = find_gaps(search, order);
	for (uint32_t from = search->plan->count; from-- > 0;) {
		for (guint i = 0; i < gaps->len && search->placements_left > 0; i++) {
			uint32_t gap = g_array_index(gaps, uint32_t, i);
			uint32_t to = gap - (gap > from);
			search->placements_left--;
			if (to == from || search->runs[to] != search->runs[from])
				continue;
			move(order, from, to);
			struct candidate candidate = rate(search, order);
			if (order_rules_allow(search->plan, order, search->offsets_bits)) {
				keep_if_best(search, candidate, moves);
				beam_add(next, search, candidate);
			}
			move(order, to, from);
		}
	}
}

static void move_towards(struct search *search, struct outcome target)
{
	uint64_t count = search->plan->count;
	struct beam beam = {.width = CLAMP(BEAM_AREA / (count * count), 1, MAX_BEAM_WIDTH)};
	beam_add(&beam, search, search->best);
	struct candidate record = search->best;
	for (uint32_t moves = 1, fruitless = 0;
	     beam.count && fruitless <= MAX_FRUITLESS_MOVES &&
	     outcome_is_better(target, search->best.outcome, search->goal);
	     moves++, fruitless++) {
		struct beam next = {.width = beam.width};
		for (uint32_t i = 0; i < beam.count; i++)
			try_each_move(search, beam.candidates[i].order, moves, &next);
		beam_clear(&beam);
		beam = next;
		if (beam.count && compare_promise(&beam.candidates[0], &record) < 0) {
			record = beam.candidates[0];
			fruitless = 0;
		}
	}
	beam_clear(&beam);
}

// Knows nothing of empty classes or of order_rules_allow(), so the order may not be usable.
static struct outcome pack_runs(const struct plan *plan, const uint32_t *runs, uint32_t *order)
{
	g_autofree struct member *members = g_new(struct member, plan->count);
	for (uint32_t i = 0; i < plan->count; i++) {
		members[i] = plan->pieces[i].member;
		members[i].position = i;
		if (layout_is_empty(&members[i]))
			members[i] = (struct member){.position = i};
	}
	uint64_t end_bits = 0;
	for (uint32_t first = 0, end = 0; first < plan->count; first = end) {
		while (end < plan->count && runs[end] == runs[first])
			end++;
		if (end - first > 1)
			packing_tighten(members + first, end - first, end_bits);
		end_bits = packing_end_bits(members + first, end - first, end_bits);
	}
	for (uint32_t i = 0; i < plan->count; i++)
		order[i] = members[i].position;
	return (struct outcome){round_up(end_bits, (uint64_t)plan->alignment * 8) / 8, end_bits};
}

static void improve(struct search *search, enum strictness strictness)
{
	const struct plan *plan = search->plan;
	g_autofree uint32_t *runs = order_rules_runs(plan, strictness);
	g_autofree uint32_t *packed = g_new(uint32_t, plan->count);
	struct outcome target = pack_runs(plan, runs, packed);
	if (!outcome_is_better(target, search->best.outcome, search->goal))
		return;
	struct search attempt = {plan, search->goal, runs, search->offsets_bits,
	                         .placements_left = MAX_PLACEMENTS};
	attempt.best = rate(&attempt, plan_present_order(plan));
	struct candidate tight = rate(&attempt, packed);
	bool is_allowed = order_rules_allow(plan, packed, attempt.offsets_bits);
	if (!search->any_order || !is_allowed ||
	    outcome_is_better(target, tight.outcome, search->goal))
		move_towards(&attempt, target);
	if (is_allowed)
		keep_if_best(&attempt, tight, UINT32_MAX);
	if (outcome_is_better(attempt.best.outcome, search->best.outcome, search->goal))
		keep_if_best(search, attempt.best, attempt.best_moves);
	g_free(attempt.best.order);
}

static struct candidate find_best(const struct plan *plan, enum order_goal goal, bool any_order)
{
	g_autofree uint64_t *offsets_bits = g_new(uint64_t, plan->count);
	struct search search = {plan, goal, .offsets_bits = offsets_bits, .any_order = any_order};
	search.best.order = plan_present_order(plan);
	search.best.outcome = plan_place(plan, search.best.order, offsets_bits);
	improve(&search, RULES_GENTLE);
	improve(&search, RULES_SAFE);
	return search.best;
}

uint32_t *order_search(const struct plan *plan, enum order_goal goal, struct outcome *outcome)
{
	struct candidate best = find_best(plan, goal, false);
	*outcome = best.outcome;
	return best.order;
}

uint64_t order_search_size(const struct plan *plan)
{
	struct candidate best = find_best(plan, GOAL_SIZE, true);
	g_free(best.order);
	return best.outcome.size;
}
