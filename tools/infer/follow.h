// Follows the block along the paths of one function, and fills in its usage.
#pragma once

#include "infer/clues.h"

// Where the frame pointer is taken to be when the function's start has not been read.
#define UNSURVEYED_FRAME_POINTER (INT64_C(1) << 33)

struct path {
	struct machine machine;
	struct rtti_class class; // as far as it has been constructed
};

// Paths advance in the order of their addresses, so that they meet again after an if.
struct follower {
	struct collector collector;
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
void follow_block(struct follower *follower, const struct machine *start);
// A store_observer whose context is the follower.
void follow_note_store(void *context, struct machine *machine, struct value address,
                       struct value value);
