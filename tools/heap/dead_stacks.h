// The parts of stacks that no call uses any more. Their stale pointers would hide leaks.
#pragma once

#include "heap/address_range.h"
#include "heap/window.h"

// Returns struct address_range, by address. A part whose bounds are not known is left out.
GArray *dead_stacks_find(const struct memory *memory, gint64 deadline);
// A thread's stack has a guard below it, and at its top the thread's descriptor, which points into
// itself. Returns the first such word with that alignment; 0 for any other mapping.
uint64_t stack_find_descriptor(const struct memory *memory, struct window *window,
                               const struct mapping *mapping, uint64_t alignment);
