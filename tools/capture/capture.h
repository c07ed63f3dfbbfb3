// Capture files, raw or finished, to and from a profile.
#pragma once

#include "common/raw_format.h"
#include "model/profile.h"

#include <stdio.h>

enum capture_kind {
	CAPTURE_NONE,
	CAPTURE_RAW,
	CAPTURE_FINISHED,
};

// By its first bytes. Only a regular file is opened.
enum capture_kind capture_kind_of(const char *path);
// False unless the file is a raw capture. The header's strings end.
bool capture_read_raw_header(const char *path, struct raw_header *header);

// Merges captures into one profile, in which equal stacks and types are kept once.
struct capture_merger;

enum summing {
	SUM_AT_LIMIT, // processes stay apart for as long as the limits allow
	SUM_EARLY,    // memory follows the distinct sites, not the number of captures
};

struct capture_merger *capture_merger_new(enum summing summing);
// Reads an open capture file. A failure adds no process. The error does not name the file.
bool capture_merger_read(struct capture_merger *merger, int descriptor, GError **error);
bool capture_merger_add(struct capture_merger *merger, const char *path, GError **error);

// What others saw of the end of a raw capture's process.
struct process_end {
	bool known;
	uint32_t signal;
	uint64_t max_rss_bytes; // as getrusage() counts it; 0 when unknown
};

// A file in a folder that others can write to, so no link is followed.
bool capture_merger_add_member(struct capture_merger *merger, const char *path,
                               struct process_end end, GError **error);
// How many of those were added.
size_t capture_merger_members(const struct capture_merger *merger);
// For adding losses and strings.
struct profile *capture_merger_profile(struct capture_merger *merger);
// Frees the merger. Locations that came from raw captures have no frames yet.
struct profile *capture_merger_finish(struct capture_merger *merger);

// Writes the finished format. Write errors stay on the stream.
bool capture_write(const struct profile *profile, FILE *out, GError **error);
