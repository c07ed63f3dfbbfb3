// Whether the process is recording, and into which header. All the rest of the agent may stop it.
#pragma once

#include "agent/system/compiler.h"
#include "common/raw_format.h"

#include <stdbool.h>

#define FIRST_CHUNK (RAW_HEADER_BYTES / RAW_CHUNK_BYTES)

struct capture {
	struct raw_header *header; // never NULL
	bool has_file;
	bool recording;
	uint32_t chunk_count;
	uint32_t inherited_ids; // records with lower ids were made by an ancestor
};

INTERNAL struct capture capture;
// Stands in while there is no file.
INTERNAL struct raw_header fileless_header;

// The kernel zeroes this in a forked child, however the fork was made.
struct fork_wiped {
	// Changes when threads must leave the fast path and look around. 0 in a new child.
	uint32_t generation;
	bool has_capture;
	// While the heap is being read: the doorbell's state, and how long threads may wait.
	uint32_t reading_state;
	uint64_t reading_deadline_ns;
	uint32_t lock CACHE_ALIGNED;
	uint32_t forks_under_way;
	bool fork_is_stuck;
};

INTERNAL struct fork_wiped *fork_wiped;

void generation_advance(void);

void capture_set_flags(uint32_t flags);
void capture_clear_flags(uint32_t flags);
// RAW_LOST_SANDBOX if that is why a system call failed, and otherwise the given flag.
uint32_t loss_after(long result, uint32_t loss);
// Freezes the figures. The loss is a RAW_LOST_ flag.
void capture_stop(uint32_t loss);
