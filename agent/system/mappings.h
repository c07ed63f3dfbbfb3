// The process's mappings, from /proc.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct mapping {
	uintptr_t start;
	uintptr_t bytes;
	uint64_t inode;
	bool is_shared;
};

// Returns false if they cannot be read.
bool mappings_visit(void (*visit)(const struct mapping *mapping, void *context), void *context);
