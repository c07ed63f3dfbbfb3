// Sorted arrays of records that each begin with a range of addresses.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct span {
	uint64_t start;
	uint64_t end;
};

static inline bool span_holds(struct span span, uint64_t address)
{
	return span.start <= address && address < span.end;
}

// Stable: records with the same start keep their order.
void spans_sort(GArray *records);
// The last record that starts at or before address, if it holds the address; otherwise NULL.
void *spans_find(GArray *records, uint64_t address);
