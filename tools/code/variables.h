// Where DWARF says that variables are, for those that are or contain pointers.
#pragma once

#include "code/code.h"

// In place of a register: the stack pointer as it was before the call to the function.
#define REGISTER_FRAME REGISTER_SCRATCH
#define HOLDER_MEMORY REGISTER_COUNT

// A variable, or a piece of one, over some instructions.
struct placement {
	struct extent extent; // empty for one that holds only between two instructions
	struct scope *scope;  // NULL for a global
	const char *name;
	struct source_type *type;
	uint64_t piece_offset;
	uint64_t bytes;
	int holder;     // a register, or HOLDER_MEMORY
	int base;       // a register, or REGISTER_NONE for a fixed address
	int64_t offset; // added to base, gives its address if it is in memory and else its value
};

// What a register or HOLDER_MEMORY may hold at that address, in DWARF's order. Ends with NULL.
const struct placement *const *body_placements(struct body *body, uint64_t address, int holder);
// A global that the body's compilation unit declares; false if there is none at that address.
bool body_global_at(struct body *body, struct pointer address, struct placement *global);
// The same for one that any unit defines. The first call reads the top level of them all.
bool code_global_at(struct code *code, uint64_t address, struct placement *global);

#define FOR_EACH_PLACEMENT(item, machine, holder) \
	for (const struct placement *item, *const *item##_next = body_placements( \
	                                           (machine)->body, (machine)->address, holder); \
	     ((item) = *item##_next); item##_next++)

static inline bool placement_holds(const struct placement *placement, uint64_t address)
{
	return extent_holds(placement->extent, address) || placement->extent.start == address;
}
