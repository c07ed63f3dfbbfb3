// How `heapslack run` and `snapshot` read a profiled process from outside. None of this is kept in
// a file for later, so it may change with each release.
#pragma once

#include <stdint.h>

#define READER_PROTOCOL_VERSION 1
#define AGENT_LIBRARIES 8

// Where the agent keeps things in its process. The raw capture's header has this one's address.
struct agent_directory {
	uint32_t version;
	uint32_t chunk_bytes; // of an item of chunks
	uint64_t header;      // the place of the pointer to the capture's header
	uint64_t branches;    // the shadow's
	uint64_t plane_mask;
	uint64_t chunks; // for each chunk of the capture, first where record 0 would be
	uint64_t totals; // two signed words whose sum is the heap's footprint
	uint64_t least_read_bytes;
	uint64_t ranges; // a struct agent_ranges
	// The agent's own memory: the place of the pointer to its latest region, and the bounds of
	// its library and of those that were loaded for it alone.
	uint64_t regions;
	uint64_t libraries[AGENT_LIBRARIES][2];
};

// How each region starts.
struct agent_region {
	uint64_t previous;
	uint64_t bytes;
};

#define RANGE_OF_ALLOCATOR UINT32_MAX

// Memory that the program or its allocator has mapped.
struct agent_range {
	uint64_t start;
	uint64_t end;  // 0 in an unused item
	uint32_t node; // the stack that mapped it, or RANGE_OF_ALLOCATOR
	// The rest is the agent's.
	uint32_t serial;
	uint32_t children[2];
};

struct agent_ranges {
	uint64_t items; // struct agent_range, in no order
	uint64_t count;
	uint64_t has_programs; // one of them has been the program's
};

enum reading_moment {
	READING_AT_PEAK,
	READING_AT_EXIT,
	READING_OF_MAPPINGS, // the program is about to unmap; its heap is not read
};

// The longest that a thread waits for one reading, its turn included.
#define READER_PAUSE_NS 950000000

// A file beside the raw captures, which exists only while `run` reads heaps. One process at a time
// claims it, fills in its request, and waits until the state has another serial number.
#define DOORBELL_NAME ".heapslack-reader"

enum doorbell_phase {
	DOORBELL_FREE,
	DOORBELL_CLAIMED,
	DOORBELL_ASKED,
	DOORBELL_READING,
	DOORBELL_PHASES // the state is a serial number times this, plus the phase
};

struct reading_request {
	uint32_t pid;
	uint32_t thread_id;
	uint32_t moment; // enum reading_moment
	uint32_t reserved;
	uint64_t start_unix_ns; // as in the capture's header
	uint64_t directory;
	uint64_t stack_pointer; // the thread's registers have been saved above it
	uint64_t wait_ns;       // how long the thread will still wait
};

struct doorbell {
	// A robust mutex that `run` holds. The kernel marks its first word if `run` dies.
	union {
		uint32_t holder;
		uint64_t mutex_room[8];
	};
	uint32_t state;        // a futex
	uint32_t is_disturbed; // another thread of the process was in the middle of a call
	struct reading_request request;
};
