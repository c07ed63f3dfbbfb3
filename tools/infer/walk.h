// Follows the block along the paths of one function, and fills in its trail.
#pragma once

#include "infer/clues.h"

// Where the frame pointer is taken to be when the function's start has not been read.
#define UNSURVEYED_FRAME_POINTER (INT64_C(1) << 33)

struct path {
	struct machine machine;
	struct rtti_class class; // as far as it has been constructed
};

// Paths advance in the order of their addresses, so that they meet again after an if.
struct walk {
	struct observer observer;
	struct trails *trails;
	int depth;
	struct path path;        // the running one
	GArray *paths;           // the waiting ones, the lowest address last
	struct word_map visited; // address -> 1 + the name of the class by then
	struct handover stored;  // through an argument
	bool diverged; // a path has ended without handing over the block, and not as a failure
	bool escaped;
	bool class_is_callees; // a callee stored the latest vtable pointer
	bool has_settled;      // a path has come to its end
};

// The block must be in one of the machine's registers or cells.
void walk_follow(struct walk *walk, const struct machine *start);
// A store_observer whose context is the walk.
void walk_note_store(void *context, struct machine *machine, struct value address,
                     struct value value);
// False if the path ends there. The machine is left as the call returns.
bool walk_pass_call(struct walk *walk, struct machine *machine, struct callee *callee);
// This address in the block is written, or given to a callee.
void walk_note_reach(struct walk *walk, struct value address);
// The class is constructed as far as this one.
void walk_note_class(struct walk *walk, const struct rtti_class *class);
