// Capture files, raw or finished, to and from a profile.
#pragma once

#include "model/profile.h"

#include <stdio.h>

// Gathers captures into one profile, in which equal stacks and types are kept once.
struct gathering;

struct gathering *gathering_new(void);
bool gathering_add(struct gathering *gathering, const char *path, GError **error);
// Frees the gathering. Locations that came from raw captures have no frames yet.
struct profile *gathering_finish(struct gathering *gathering);

// Writes the finished format. Write errors stay on the stream.
void capture_write(const struct profile *profile, FILE *out);

// The raw capture that a running process counts in.
char *capture_of_process(uint32_t pid, GError **error);
