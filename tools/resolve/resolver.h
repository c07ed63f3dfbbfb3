// Names and types, read from the profiled program's own files.
#pragma once

#include "binary/locate.h"

// Gives frames to each location that has none, sets the symbols field of their modules, and types
// the buckets allocated there that have no typing yet. Call it once, after loading all processes.
// A file that is missing, rebuilt or damaged is not an error: its frames have no function.
void debuginfo_resolve(struct profile *profile, const struct locate_options *options);
