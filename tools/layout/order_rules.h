// Which orders keep the meaning of a type.
#pragma once

#include "layout/plan.h"

enum strictness {
	RULES_SAFE,
	// Also keeps access labels, attributes and a last array, which may be a tail, where they
	// are.
	RULES_GENTLE,
};

// Numbers the pieces by runs that may be reordered among themselves. A piece that must stay is a
// run of its own. The caller frees the array.
uint32_t *order_rules_runs(const struct plan *plan, enum strictness strictness);

// What an order that keeps to the runs must also keep: the turns of destructors, and members apart
// that alignas put on separate cache lines.
bool order_rules_allow(const struct plan *plan, const uint32_t *order,
                       const uint64_t *offsets_bits);

// clang-reorder-fields leaves these attributes where they stand.
bool piece_has_attribute(const struct piece *piece);
