// Finds the smallest safe order of a type's own members, with as few moves as it can.
#pragma once

#include "layout/plan.h"

enum order_goal {
	GOAL_SIZE,
	GOAL_END, // also to end early, for a subclass or a flexible tail
};

bool outcome_is_better(struct outcome a, struct outcome b, enum order_goal goal);

// The present order if none is better. The caller frees it.
uint32_t *order_search(const struct plan *plan, enum order_goal goal, struct outcome *outcome);
// The size that it would reach, without the slow search for the fewest moves.
uint64_t order_search_size(const struct plan *plan);
