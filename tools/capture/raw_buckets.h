#pragma once

#include "capture/raw_reader.h"
#include "capture/raw_tally.h"

// Fills the process's buckets. The tallies name stacks, not nodes.
bool raw_buckets_fill(struct raw_reader *reader, struct tallies *all, GError **error);
