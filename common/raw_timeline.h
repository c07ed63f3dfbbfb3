// The heap over time, as a raw capture holds it.
#pragma once

#include "common/sketch.h"

#define RAW_TIMELINE_POINTS 512
#define RAW_TIMELINE_INTERVALS 112
#define RAW_MAX_SUMMITS 8
#define RAW_SUMMIT_SLOTS 508

// As 0.1.0 wrote it: the highest heap seen in one interval. All zero where none was seen.
struct raw_timeline_point {
	uint64_t footprint_bytes;
	uint64_t requested_bytes;
};

// The heap stays near this until the next one.
struct raw_timed_point {
	uint64_t time_ns; // since the timeline's start; 0 in an unused point
	uint64_t footprint_bytes;
	uint64_t requested_bytes;
};

// Enough to draw a spike of any width where it was.
struct raw_interval {
	struct raw_timed_point high;
	struct raw_timed_point low; // the lowest after the high
	struct raw_timed_point last;
};

struct raw_timeline {
	uint64_t start_ns; // CLOCK_MONOTONIC
	uint64_t peak_ns;
	uint64_t peak_bytes;
	uint64_t end_rss_bytes; // at exit or exec, with the agent's; 0 when unknown
	struct raw_timed_point latest;
	struct raw_interval intervals[RAW_TIMELINE_INTERVALS];
};

// What the heap was made of just before it fell. Fills a chunk, and may be replaced in place.
struct raw_summit {
	struct raw_timed_point point; // its time is 0 while the rest is written
	uint64_t max_rss_bytes;       // until then, without the agent's; 0 when unknown
	struct sketch_slot slots[RAW_SUMMIT_SLOTS]; // by the ids of buckets
};
