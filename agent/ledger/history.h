// The live counts as they were at each fork, which is what a child inherits.
//
// A fork only begins a new epoch. Before a bucket first changes after that, its counts are saved in
// the capture. So a fork costs the same however large the heap is.
//
// Other threads go on counting between that moment and the real fork. They also note these late
// changes in private memory, where the child finds exactly those that came before the fork.
#pragma once

#include "agent/ledger/ledger.h"

#define LATE_CHANGE_SLOTS 4096

struct history {
	uint32_t fork_epoch;
	uint32_t fork_number;
	uint32_t counted_chunks;
	uint32_t marked_fork_number; // behind fork_number while the epoch is being changed
};

INTERNAL struct history history;

// Needs the lock, and a fork that is under way.
void history_mark_fork(void);

// Whether the bucket may not change without history_save.
ALWAYS_INLINE bool history_is_owed(const struct raw_bucket *bucket)
{
	return bucket->epoch < load_relaxed(&history.fork_epoch);
}

// Returns false once recording has stopped.
bool history_save(struct ledger *ledger, uint32_t id);
// The bytes are of one block, and live is 1 or -1.
void history_note_late_change(struct ledger *ledger, uint32_t id,
                              const uint64_t bytes[RAW_MEASURES], int live);
