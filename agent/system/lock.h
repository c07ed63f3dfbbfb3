// The one lock, for rare work: growing the capture, learning a frame, meeting a module or class.
// Its holder has all signals blocked, and never calls the host's allocator or takes another lock.
#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>
#include <stdint.h>

// The kernel zeroes this in a forked child, however the fork was made.
struct fork_wiped {
	// Changes when threads must leave the fast path and look around. 0 in a new child.
	uint32_t generation;
	bool has_capture;
	uint32_t lock CACHE_ALIGNED;
	uint32_t forks_under_way;
	bool fork_is_stuck;
};

INTERNAL struct fork_wiped *fork_wiped;

struct locked_section {
	uint64_t host_signals;
	int host_errno;
	// False while another thread forks. A child would then inherit half-made changes, so
	// libunwind and the hash tables are out of bounds.
	bool quiet;
};

bool lock_start(void);
struct locked_section lock_enter(void);
void lock_leave(struct locked_section *section);
// Holds the lock until the end of the block.
#define LOCKED_SECTION(name) \
	__attribute__((cleanup(lock_leave))) struct locked_section name = lock_enter()

void lock_before_fork(void);
void lock_after_fork_in_parent(void);
void lock_after_fork_in_child(void);

void generation_advance(void);
