// Gathers the clues that DWARF gives while the block is followed.
#pragma once

#include "base/word_map.h"
#include "infer/usage.h"

struct collector {
	struct body *body;
	unsigned keeper_depth; // of the innermost inlined function around the site that stores the
	                       // block
	struct usage *usage;
	struct scope *site; // of the call that gave the block; NULL if it came as a parameter
	bool conditional;
	struct word_map heard; // the placements that have given their clue, +1 if conditionally
};

// The function returns the pointer, as clue.type.
void clues_in_result(struct collector *collector, const struct function *function, struct clue clue,
                     struct value pointer);
void clues_add(struct collector *collector, struct clue clue, struct value pointer);
// The variables that hold the block before the machine's next instruction.
void clues_in_variables(struct collector *collector, struct machine *machine);
// Returns whether the memory that pointer is stored in has a type.
bool clues_in_destination(struct collector *collector, struct machine *machine,
                          struct value address, struct value pointer);
// The inlined constructors that the machine's instruction belongs to.
void clues_in_constructors(struct collector *collector, struct machine *machine);
// What the callee's name and prototype say of arguments that are, or point at, the block.
void clues_in_arguments(struct collector *collector, struct machine *machine,
                        const struct callee *callee);
// The results of the inlined functions around the site that can only be returning the block.
void clues_in_inlined_results(struct collector *collector);
// A function like g_memdup2 gives a block of the type that it is given.
void clues_in_copy(struct collector *collector, struct machine *machine,
                   const struct callee *callee);
// What the functions around the site say. It needs no machine code.
void clues_in_allocator(struct collector *collector);
