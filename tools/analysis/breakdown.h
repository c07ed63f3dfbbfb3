// A row's blocks in more detail: by size, by stack, and by what their bytes hold.
#pragma once

#include "analysis/table.h"

// The blocks of a row that have something in common.
struct portion {
	struct figures figures;
	const struct bucket *example;
	struct call site; // of the example
};

enum portion_key {
	PORTION_SIZE,
	PORTION_STACK, // from the site outwards
	PORTION_TYPING,
};

#define MAX_PORTIONS 8

struct portions {
	uint32_t count; // of all of them, kept or not
	struct portion heaviest[MAX_PORTIONS];
};

struct portions breakdown_portions(const struct table *table, const struct row *row,
                                   enum portion_key key);

enum anatomy_part {
	PART_VTABLE, // also isa
	PART_MEMBERS,
	PART_HOLES,
	PART_TAIL_PADDING,
	PART_EXTRA, // a flexible tail, an array's cookie, or an object's extra bytes
	PART_HIDDEN_HEADER,
	PART_ROUNDING, // of the request, up to a multiple of 16 if the block is that large
	PART_SLACK,    // the rest
	PART_OVERHEAD,
	PART_COUNT
};

// Splits the footprint of the row's typed blocks.
void breakdown_anatomy(const struct table *table, const struct row *row, int64_t bytes[PART_COUNT]);
