// Bounds a profile's buckets by adding up the smaller processes of each program.
#pragma once

#include "capture/capture.h"

struct pool;

struct pool *pool_new(struct profile *profile, enum pooling pooling);
// Takes in the processes that were added to the profile since the last call, and may replace any
// of the profile's processes by a sum. Returns the number of buckets left.
size_t pool_update(struct pool *pool);
// Leaves each sum with one bucket for each key.
void pool_finish(struct pool *pool);
