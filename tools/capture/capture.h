// Capture files, raw or finished, to and from a profile.
#pragma once

#include "model/profile.h"

#include <stdio.h>

enum capture_kind {
	CAPTURE_NONE,
	CAPTURE_RAW,
	CAPTURE_FINISHED,
};

// By its first bytes. Only a regular file is opened.
enum capture_kind capture_kind_of(const char *path);

// Merges captures into one profile, in which equal stacks and types are kept once.
struct capture_merger;

enum summing {
	SUM_AT_LIMIT, // processes stay apart for as long as the limits allow
	SUM_EARLY,    // memory follows the distinct sites, not the number of captures
};

struct capture_merger *capture_merger_new(enum summing summing);
// Reads an open capture file. A failure adds no process. The error does not name the file.
bool capture_merger_read(struct capture_merger *merger, int descriptor, GError **error);
// A capture, or the folder of raw captures that `run` keeps.
bool capture_merger_add(struct capture_merger *merger, const char *path, GError **error);
// The raw captures of a process tree, whose root's pid may be 0. Follows no link in the folder.
// A program without a capture becomes a loss. So does an unreadable file, which also gives false.
bool capture_merger_add_tree(struct capture_merger *merger, const char *folder, uint32_t root_pid,
                             const char *root_program);
// Frees the merger. Locations that came from raw captures have no frames yet.
struct profile *capture_merger_finish(struct capture_merger *merger);

// Writes the finished format. Write errors stay on the stream.
bool capture_write(const struct profile *profile, FILE *out, GError **error);
