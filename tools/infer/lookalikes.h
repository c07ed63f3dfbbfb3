// When the optimiser merges code that is the same for two types of one size, DWARF describes one of
// them. The other leaves a trace: a variable without a place, or a function without code.
#pragma once

#include "code/code.h"

// Whether the code for one of the types could serve this other one.
bool has_lookalike_among(const GPtrArray *types, struct source_type *type);
bool scope_has_call(struct code *code, struct scope *scope);
// Whether routine, which is function or is inlined in it, may also run for a function that is gone
// and had another type in the place of this one.
bool routine_has_lookalike(struct code *code, const struct function *function, Dwarf_Die *routine,
                           struct source_type *type);
// Whether a branch of the function that held another type may have been merged with this one's.
bool variable_has_lookalike(struct body *body, struct source_type *type);
