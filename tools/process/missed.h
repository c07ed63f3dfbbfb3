// Finds the programs of a process tree that ran and left no capture.
#pragma once

#include "capture/capture.h"
#include "process/launch.h"

// One raw capture: a process from fork or exec, to exec or its end.
struct image {
	uint32_t pid;
	uint32_t parent_pid;
	uint64_t start_unix_ns;
	const char *program;
	struct raw_usage usage;
	bool forked;
	bool used_heap;
	bool exited;   // as the agent saw
	bool replaced; // by exec
	bool is_root;
	struct process_end end;
};

struct missed;

// The root may be NULL.
struct missed *missed_new(struct profile *profile, const struct launched *root);
void missed_free(struct missed *missed);
typedef struct missed Missed;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Missed, missed_free)

// Notes what the image started. The caller completes the image, and adds it.
struct image missed_read_header(struct missed *missed, const struct raw_header *header);
void missed_add_image(struct missed *missed, const struct image *image);
// Adds losses to the profile.
void missed_report(const struct missed *missed);
