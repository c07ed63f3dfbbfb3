// The address ranges that the program and its allocator have mapped. They never overlap. Every
// function needs the lock.
#pragma once

#include "agent/system/compiler.h"
#include "common/reader_protocol.h"

#include <stdbool.h>

INTERNAL struct agent_ranges ranges;

// Comes first in each locked section: a fork may have caught another thread in mid-change.
void ranges_begin_change(void);
void ranges_end_change(void);
// The lowest that ends after the address; or NULL. Its bounds may be moved, within the room that
// its neighbours leave. Valid until a range is added.
struct agent_range *ranges_first_after(uint64_t address);
// False when out of memory.
bool ranges_add(struct agent_range range);
void ranges_remove(struct agent_range *range);
