// Decides what a block of some size holds, from its clues.
#pragma once

#include "infer/request.h"

struct choice {
	struct source_type *type;       // NULL if unknown, or known only by class
	const struct rtti_class *class; // if the vtable pointer decided
	const struct clue *clue;        // otherwise
	enum block_shape shape;
	uint64_t offset;
	bool offset_unknown;
	// Without a type: what the block is known to begin with, or NULL.
	struct source_type *prefix;
};

struct choice choose_type(const struct request *request);
