// Finds the programs of a process tree that were started and left no capture.
#pragma once

#include "common/raw_format.h"
#include "model/profile.h"

struct launches;

struct launches *launches_new(struct profile *profile);
void launches_free(struct launches *launches);

// A program that was started at that time or later. The path may be relative, or empty.
void launches_expect(struct launches *launches, uint32_t pid, uint64_t earliest_ns,
                     const char *path);
// Notes the image itself, and what it started.
void launches_read(struct launches *launches, const struct raw_header *header);
// Adds a loss for each program that is missing.
void launches_check(struct launches *launches);
