// The parts of stacks that no call uses any more. Their stale pointers would hide leaks.
#pragma once

#include "heap/address_range.h"
#include "process/memory.h"

// Returns struct address_range, by address. A part whose bounds are not known is left out.
GArray *dead_stacks_find(const struct memory *memory, gint64 deadline);
