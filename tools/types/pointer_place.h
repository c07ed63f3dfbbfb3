// Finds the pointer that an object keeps at some offset.
#pragma once

#include "types/source_type.h"

struct pointer_place {
	bool found;
	struct source_type *target; // NULL also for void
	struct source_type *owner;  // of the innermost named field, or NULL
	const char *field;
};

// The pointer at offset plus an unknown multiple of stride, which is 0 for none.
struct pointer_place pointer_place_at(struct source_type *type, int64_t offset, uint64_t stride);
