// Capture files, raw or finished, to and from a profile.
#pragma once

#include "model/profile.h"

#include <stdio.h>

// Gathers captures into one profile, in which equal stacks and types are kept once.
struct gathering;

enum pooling {
	POOL_AT_LIMIT, // processes stay apart for as long as the limits allow
	POOL_EARLY,    // memory follows the distinct sites, not the number of captures
};

struct gathering *gathering_new(enum pooling pooling);
// Reads an open capture file. A failure adds no process. The error does not name the file.
bool gathering_read(struct gathering *gathering, int descriptor, GError **error);
// A capture, or the folder of raw captures that `run` keeps.
bool gathering_add(struct gathering *gathering, const char *path, GError **error);
// The raw captures of a process tree, whose root's pid may be 0. Follows no link in the folder.
// A program without a capture becomes a loss. So does an unreadable file, which also gives false.
bool gathering_add_tree(struct gathering *gathering, const char *folder, uint32_t root_pid,
                        const char *root_program);
// Frees the gathering. Locations that came from raw captures have no frames yet.
struct profile *gathering_finish(struct gathering *gathering);

// Writes the finished format. Write errors stay on the stream.
bool capture_write(const struct profile *profile, FILE *out, GError **error);
