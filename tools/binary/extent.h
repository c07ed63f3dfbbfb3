// Sorted arrays of records that each begin with a range of addresses.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct extent {
	uint64_t start;
	uint64_t end;
};

static inline bool extent_holds(struct extent extent, uint64_t address)
{
	return extent.start <= address && address < extent.end;
}

// Stable: records with the same start keep their order.
void extents_sort(GArray *records);
// The last record that starts at or before address, if it holds the address; otherwise NULL.
void *extents_find(GArray *records, uint64_t address);
