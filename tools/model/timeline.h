// A process's heap and RSS over time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Of one point, and of the points of a process that have any.
#define TIMELINE_MAX_PARTS 1024
#define TIMELINE_MAX_POINTS 1024
#define TIMELINE_MAX_PART_BYTES (INT64_C(1) << 48)

// How it is known what the heap was made of at a point.
enum point_kind {
	POINT_TOTAL,  // it is not
	POINT_POLL,   // its parts were read from outside, at a time that the program did not choose
	POINT_SUMMIT, // the agent saved its parts before the heap fell
	POINT_NEAR,   // it has the parts of a poll next to it, which found the heap as large
	POINT_PEAK,   // the buckets' counts at the peak
	POINT_END,    // their last counts
};

// The heap stays near this until the next point.
struct timeline_point {
	uint64_t time_ns;
	uint64_t footprint_bytes;
	uint64_t requested_bytes;
	uint64_t rss_bytes;     // without the agent's own; 0 when unknown
	uint64_t max_rss_bytes; // the same, the highest until then
	enum point_kind kind;
	uint32_t first_part;
	uint32_t part_count;
};

// A bucket's footprint at a point; see common/sketch.h. In a forked child it is the change since
// the fork, and the last point has parts too.
struct timeline_part {
	uint32_t bucket; // its index
	int64_t bytes;
};
