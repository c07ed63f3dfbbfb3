// The one lock, for rare work: growing the capture, learning a frame, meeting a module or class.
// Its holder has all signals blocked where the sandbox allows, and never calls the host's allocator
// or takes another lock.
#pragma once

#include "agent/system/recording.h"

#include <stdbool.h>
#include <stdint.h>

struct locked_section {
	uint64_t host_signals;
	uint32_t *pin; // NULL unless signals were blocked
	int host_errno;
	bool is_nested;
	// False while another thread forks. A child would then inherit half-made changes, so
	// libunwind and the hash tables are out of bounds.
	bool quiet;
};

bool lock_start(void);
struct locked_section lock_enter(void);
// Waits for no fork, and so is never quiet.
struct locked_section lock_enter_during_fork(void);
void lock_leave(struct locked_section *section);
// Holds the lock until the end of the block.
#define LOCKED_SECTION(name) \
	__attribute__((cleanup(lock_leave))) struct locked_section name = lock_enter()

// Needs the lock.
void lock_before_fork(void);
void lock_after_fork_in_parent(void);
void lock_after_fork_in_child(void);
