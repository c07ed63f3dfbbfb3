// Finds the function, inlined calls and blocks that DWARF places around an address.
#pragma once

#include "binary/die.h"
#include "binary/extent.h"
#include "binary/split.h"

struct scopes;

// A function, an inlined call or a block.
struct scope {
	Dwarf_Die die;
	struct scope *parent;  // NULL for the function
	struct scope *routine; // the nearest one that is not a block; may be this one
	unsigned depth;        // of inlining
};

struct scope_extent {
	struct extent extent;
	struct scope *scope;
};

struct function {
	uint64_t entry;
	GPtrArray *scopes; // struct scope, parents first: the first is the function's own
	GArray *extents;   // struct scope_extent, in the same order
};

// Where split is NULL, only lines are read. Without dwarf, nothing is. Both outlive the result.
struct scopes *scopes_new(Dwarf *dwarf, struct split_units *split);
void scopes_free(struct scopes *scopes);

// The unit that holds the line table for address.
bool scopes_unit_at(struct scopes *scopes, uint64_t address, Dwarf_Die *unit);
// The Dwarf_Die of each unit with functions or types, wherever it is kept.
GArray *scopes_all_units(struct scopes *scopes);
// The same for each unit that has been searched for a function.
GArray *scopes_searched_units(struct scopes *scopes);
// NULL where DWARF describes none. Valid while scopes lives.
const struct function *scopes_function_at(struct scopes *scopes, uint64_t address);
// The innermost; NULL outside the function.
struct scope *function_scope_at(const struct function *function, uint64_t address);

static inline Dwarf_Die *function_die(const struct function *function)
{
	return &((struct scope *)function->scopes->pdata[0])->die;
}
