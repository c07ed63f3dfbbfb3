// A row's footprint over time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SERIES_UNKNOWN (-1)

struct series {
	int64_t *bytes;  // at each point of the timeline, or SERIES_UNKNOWN
	bool has_levels; // there were enough polls for the following
	// Its usual footprint in the first and in the last eighth of the run.
	int64_t first_bytes;
	int64_t last_bytes;
	bool keeps_growing;
};

struct process;

// Fills in the rest from the bytes.
void series_measure(struct series *series, const struct process *process);

// The series may be NULL.
static inline int64_t series_growth_bytes(const struct series *series)
{
	return series ? series->last_bytes - series->first_bytes : 0;
}
