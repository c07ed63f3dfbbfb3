// Where DWARF says that variables are, for those that are or contain pointers.
#pragma once

#include "debuginfo/code/code.h"

// In place of a register: the stack pointer as it was before the call to the function.
#define REGISTER_FRAME REGISTER_SCRATCH

// A variable, or a piece of one, over some instructions.
struct placement {
	struct extent extent; // empty for one that holds only between two instructions
	struct scope *scope;  // NULL for a global
	const char *name;
	struct source_type *type;
	uint64_t piece_offset;
	uint64_t bytes;
	int base;       // a register, or REGISTER_NONE for a fixed address
	int64_t offset; // added to base, gives its address if it is in memory and else its value
};

struct variables {
	GArray *in_register[REGISTER_COUNT]; // struct placement; NULL when there are none
	GArray *in_memory;
};

struct globals;

// Never NULL; empty without debug info.
const struct variables *body_variables(struct body *body);
void variables_free(struct variables *variables);
// A global that the body's compilation unit declares; false if there is none at that address.
bool body_global_at(struct body *body, struct pointer address, struct placement *global);
void globals_free(struct globals *globals);

static inline bool placement_holds(const struct placement *placement, uint64_t address)
{
	return extent_holds(placement->extent, address) || placement->extent.start == address;
}
