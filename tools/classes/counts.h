// Gives the lines of heap's table to the classes that they are of.
#pragma once

#include "classes/heap_text.h"
#include "classes/hierarchy.h"

struct count {
	uint64_t blocks;
	uint64_t bytes;
};

// A count for each struct laid_out_class, and then one of all other lines. The caller frees it.
struct count *counts_match(const GArray *classes, const struct heap_text *text);
