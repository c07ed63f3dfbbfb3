// All that one thread counts with. Nobody else writes to it, so counting takes no lock. When the
// thread ends, the next new thread carries on in it.
#pragma once

#include "agent/stack/walk.h"
#include "agent/system/lock.h"
#include "agent/system/thread.h"

// Differs from the process's, so that every change takes the slow path.
#define NO_GENERATION UINT32_MAX

#define LEDGER_CACHE_SLOTS 1024
#define LEDGER_CLASS_SLOTS 256
#define LEDGER_SIZE_COUNTS 1024

// What one ledger adds to the heap. Negative where it frees what others allocated.
struct balance {
	int64_t allocations_until_look; // at the timeline
	int64_t requested_bytes;
	int64_t unpublished_bytes; // the footprint that the shared total does not yet include
	int64_t batch_bytes;       // how much that may be
	int64_t last_total_bytes;
	uint32_t handoff_count;
	uint32_t sharing_cost;
	uint32_t lone_count; // changes since the last handoff
	bool is_holder;
	uint64_t allocations_at_next_look;
};

// A number or string whose value was not yet set when it got its class.
struct unread_object {
	const void *object;
	const struct known_class *class;
	uint32_t *cell;
	uint32_t cell_value;
};

// What became of the last block of a bucket that was given a class.
struct known_move {
	const void *class;
	const struct known_class *unread_class; // if the object's value is yet to be read
	uint32_t from_id;
	uint32_t to_id;
	size_t header_bytes;
};

// How a bucket's live counts have changed since another thread began to fork.
struct late_change {
	uint32_t fork_number;
	uint32_t id;
	int64_t blocks;
	uint64_t bytes[RAW_MEASURES];
};

// What the ledger keeps for forked children. See history.h.
struct ledger_history {
	bool noting_late_changes;
	uint32_t late_fork_number;       // of the latest late change
	uint32_t overflowed_fork_number; // that had too many
	struct appender appender;
	struct id_index saved_counts; // the latest of each counter
	struct late_change *late_changes;
};

struct ledger {
	uint32_t generation; // the hot path is open while this is the process's
	uint32_t owner;      // marks its chunks of narrow buckets
	bool borrowed;       // for one operation
	struct balance balance;
	struct id_index buckets;
	struct walker walker;

	struct appender narrow_appender;
	struct appender wide_appender;
	struct unread_object unread;

	struct ledger_history history;
	uint32_t seen_generation;

	struct ledger *next;
	struct ledger *next_idle;

	// Direct-mapped caches. A twin is this ledger's bucket with the key of another's.
	struct twin {
		uint32_t foreign_id;
		uint32_t own_id;
	} twins[LEDGER_CACHE_SLOTS];
	struct known_move moves[LEDGER_CACHE_SLOTS];
	const struct known_class *classes[LEDGER_CLASS_SLOTS];
	// How many large sizes each stack has asked for; stacks share a count by hash.
	uint16_t size_counts[LEDGER_SIZE_COUNTS];
};

// The head of the list of all ledgers, which only grows.
struct ledger *ledgers_first(void);
uint32_t ledgers_count(void);
// A new ledger, in use by the caller. NULL when out of memory.
struct ledger *ledger_create(void);
// NULL if every ledger is in use.
struct ledger *ledger_take_idle(void);
void ledger_put_idle(struct ledger *ledger);

// In a forked child. The parent's ledgers may have been in mid-change, and are left behind.
void ledgers_abandon(void);
bool ledger_is_abandoned(const struct ledger *ledger);
