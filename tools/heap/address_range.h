#pragma once

#include "base/order.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct address_range {
	uint64_t start;
	uint64_t end;
};

static inline GArray *address_ranges_new(void)
{
	return g_array_new(false, false, sizeof(struct address_range));
}

static inline void address_range_add(GArray *ranges, uint64_t start, uint64_t end)
{
	g_array_append_vals(ranges, &(struct address_range){start, end}, 1);
}

static inline int address_range_compare(const void *left, const void *right)
{
	return ORDER(((const struct address_range *)left)->start,
	             ((const struct address_range *)right)->start);
}
