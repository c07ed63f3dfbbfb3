// Bounds a profile's buckets by adding up the smaller processes of each program.
#pragma once

#include "capture/capture.h"

struct process_summer;

struct process_summer *process_summer_new(struct profile *profile, enum summing summing);
// Takes in the processes that were added to the profile since the last call, and may replace any
// of the profile's processes by a sum. Returns the number of buckets left.
size_t process_summer_update(struct process_summer *summer);
// Leaves each sum with one bucket for each key.
void process_summer_finish(struct process_summer *summer);
