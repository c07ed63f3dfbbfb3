// How much of what a profiled program has mapped itself is resident.
#pragma once

#include "heap/agent_heap.h"

struct mapped_sum {
	uint64_t mappings;
	uint64_t bytes;
	uint64_t resident_bytes;
};

// One look at the program's own mappings.
struct mapped {
	struct mapped_sum total;
	GHashTable *sums; // struct mapped_sum, by the node of the stack that mapped them
};

// NULL if it has never had one, has gone, or if the deadline, a g_get_monotonic_time(), came first.
struct mapped *mapped_read(const struct agent *agent, gint64 deadline);
// Of the kept ones, by enum reading_moment, replaces the peak if this is higher, and the other if
// this is the last.
void mapped_keep(struct mapped *kept[2], struct mapped *mapped, bool is_last);
// Takes NULL too.
void mapped_unref(struct mapped *mapped);
