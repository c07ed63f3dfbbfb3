// What is added up over blocks.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A row here makes a member of struct figures, and a column of every format.
//   name   also the key in JSON and CSV
//   basis  the figure that is 0 where this one was not measured, which makes it null; or
//          unsized_bytes, for one that needs the request of every block
//   place  DATA for JSON and CSV alone; TABLES for the page's tables too, where it is known
#define FIGURES(X) \
	X(blocks, "Blocks", COUNT, footprint_bytes, DATA, NULL) \
	X(requested_bytes, "Requested", BYTES, unsized_bytes, TABLES, \
	  "Bytes asked of the allocator") \
	X(round16_bytes, "In 16-byte classes", BYTES, unsized_bytes, DATA, NULL) \
	X(slack16_bytes, "Rounding16", BYTES, unsized_bytes, TABLES, \
	  "What rounding each block up to 16 bytes adds") \
	X(usable_bytes, "Usable", BYTES, footprint_bytes, DATA, NULL) \
	X(slack_bytes, "Rounding", BYTES, unsized_bytes, TABLES, \
	  "What the allocator adds to reach a size class") \
	X(overhead_bytes, "Headers", BYTES, footprint_bytes, TABLES, \
	  "The allocator's own headers") \
	X(footprint_bytes, "Footprint", BYTES, footprint_bytes, DATA, \
	  "What the blocks cost: usable bytes and the allocator's headers") \
	X(padding_bytes, "Padding", BYTES, typed_bytes, TABLES, \
	  "Holes and tail padding inside known types") \
	X(typed_bytes, "Typed", BYTES, footprint_bytes, DATA, "The footprint with a known type") \
	X(unsized_bytes, "Unsized", BYTES, footprint_bytes, DATA, \
	  "The footprint whose requests are not known") \
	X(short_lived_blocks, "Short-lived", COUNT, footprint_bytes, DATA, \
	  "Blocks freed before their thread allocated again") \
	X(read_bytes, "Read", BYTES, read_bytes, DATA, "The footprint whose contents were read") \
	X(resident_bytes, "Resident", BYTES, read_bytes, DATA, "The footprint that is in RAM") \
	X(accounted_bytes, "Accounted", BYTES, accounted_bytes, DATA, \
	  "The footprint whose pages were looked at") \
	X(pinned_bytes, "Pinned", BYTES, accounted_bytes, TABLES, \
	  "Free memory that the blocks keep resident") \
	X(duplicate_bytes, "Duplicates", BYTES, read_bytes, TABLES, \
	  "Blocks with the same contents as another") \
	X(spare_bytes, "Spare", BYTES, read_bytes, TABLES, \
	  "Capacity beyond what a container holds, and tails that hold nothing") \
	X(traced_bytes, "Traced", BYTES, traced_bytes, DATA, \
	  "The footprint whose owners are known") \
	X(unreachable_bytes, "Unreachable", BYTES, traced_bytes, DATA, \
	  "Blocks that no pointer leads to")

// Signed, as a diff holds differences.
struct figures {
#define MEMBER(name, ...) int64_t name;
	FIGURES(MEMBER)
#undef MEMBER
};

// Adds the figures that many times; -1 takes them away.
static inline void figures_add(struct figures *sum, const struct figures *figures, int64_t times)
{
#define ADD(name, ...) sum->name += times * figures->name;
	FIGURES(ADD)
#undef ADD
}

// The figures from read_bytes on come from a reading of the heap. Those before it are counted.
#define COUNTED_FIGURE_BYTES offsetof(struct figures, read_bytes)

// Of no blocks at all, everything is known.
static inline bool figures_know(const struct figures *figures, int64_t figure, int64_t basis)
{
	return figure || basis || !figures->footprint_bytes;
}

#define FIGURE_IS_KNOWN(all, name, basis) \
	(offsetof(struct figures, basis) == offsetof(struct figures, unsized_bytes) \
	         ? !(all)->unsized_bytes \
	         : figures_know(all, (all)->name, (all)->basis))

// The Objective-C runtime's hidden headers: what was requested beyond the payload.
static inline int64_t figures_object_header_bytes(const struct figures *figures)
{
	return figures->requested_bytes - (figures->round16_bytes - figures->slack16_bytes);
}

// Blocks that were not looked at are taken to be resident.
static inline int64_t figures_resident_bytes(const struct figures *figures)
{
	return figures->resident_bytes + figures->footprint_bytes -
	       (figures->accounted_bytes ?: figures->read_bytes);
}

// All of the footprint that is not data.
static inline int64_t figures_waste_bytes(const struct figures *figures)
{
	return figures->padding_bytes + figures->slack_bytes + figures->overhead_bytes +
	       figures_object_header_bytes(figures);
}

// Where a footprint goes. The parts add up to it.
struct split {
	int count;
	struct split_part {
		const char *name;
		const char *meaning;
		int64_t bytes;
		bool known;
	} parts[5];
};

struct split figures_split(const struct figures *figures);
