// Counts the program's own mappings by the stack that made them.
#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>
#include <stdint.h>

// What one call did to the address space. Either part may be empty.
struct mapping_change {
	uint64_t unmapped_start, unmapped_end;
	uint32_t first_later_serial; // mapped_totals.serial before the call
	uint64_t start, end;
	uint32_t node; // or RANGE_OF_ALLOCATOR
	bool joins;    // it is one with a range of that node which it continues
};

// Of the program's own mappings. Written under the lock.
struct mapped_totals {
	uint64_t bytes;
	uint64_t peak_bytes;
	uint32_t serial; // of the next range
};

INTERNAL struct mapped_totals mapped_totals;

// Comes after the call. Takes the lock.
void mapping_sites_record(const struct mapping_change *change);
// In a forked child, under the lock: its ranges are live in its own capture.
void mapping_sites_inherit(void);
