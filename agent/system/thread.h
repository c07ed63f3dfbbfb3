#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// See ledger/claim.h.
struct claim {
	uint32_t traits; // 0 for no claim
	const void *module;
	uintptr_t frame;
};

struct thread {
	// NULL while the thread is counting in it, so that a signal handler takes another.
	struct ledger *ledger;
	// The latest allocation. Tells a hook that a hook nested in it has counted the block.
	void *last_block;
	int64_t bytes_until_sample;
	// Under sampling: the change of the heap that is not yet published, and how large it may
	// be.
	int64_t gauge_bytes;
	int64_t gauge_batch_bytes;
	void *released_block; // an outer hook has taken it from the gauge
	uint64_t random_state;
	// This much of the thread's own stack is known to be readable.
	uintptr_t stack_start;
	uintptr_t stack_bytes;
	uintptr_t stack_floor; // it reaches no lower
	bool has_ledger;
	bool exited;
	bool unrecorded; // allocations are the agent's own
	uint32_t borrowed_count;
	uint32_t forks_under_way;
	long owner_id; // the thread's own, once it has a guest (hooks/clone.h)
	struct claim claim;
};

// Initial-exec, as any other model may call malloc.
INTERNAL __thread struct thread this_thread __attribute__((tls_model("initial-exec")));

// Around a call of the agent's own that may allocate.
struct unrecorded_section {
	struct ledger *ledger;
	void *last_block;
	bool was_unrecorded;
};

static inline struct unrecorded_section unrecorded_enter(void)
{
	struct unrecorded_section section = {.last_block = this_thread.last_block,
	                                     .was_unrecorded = this_thread.unrecorded};
	this_thread.unrecorded = true;
	signal_fence();
	section.ledger = this_thread.ledger;
	this_thread.ledger = NULL;
	signal_fence();
	return section;
}

static inline void unrecorded_leave(struct unrecorded_section section)
{
	signal_fence();
	this_thread.ledger = section.ledger;
	this_thread.last_block = section.last_block;
	this_thread.unrecorded = section.was_unrecorded;
}
