#include "agent/ledger/inherit.h"

#include "agent/ledger/buckets.h"
#include "agent/ledger/mapping_sites.h"
#include "agent/ledger/peak.h"
#include "agent/ledger/reading.h"
#include "agent/ledger/timeline.h"
#include "agent/system/capture_file.h"
#include "agent/system/shadow.h"

#include <string.h>

// False from a fork until the child uses the heap. Meanwhile its own children get its origin.
static bool has_own_counts = true;
static struct raw_origin origin;
// Takes the counts that the origin's capture cannot give.
static struct ledger *first_ledger;

static void describe_origin(bool is_marked)
{
	origin = (struct raw_origin){
	        .start_unix_ns = capture.header->start_unix_ns,
	        .pid = capture.header->pid,
	        .fork_number = is_marked && history.marked_fork_number == history.fork_number
	                               ? history.fork_number
	                               : 0,
	        .counted_chunks = history.counted_chunks,
	};
	const char *path = capture_file_path(), *slash = strrchr(path, '/');
	strncpy(origin.file_name, slash ? slash + 1 : path, sizeof origin.file_name - 1);
}

// A fork is not marked if it ran no handlers: _Fork, or the bare system call.
static void inherit_file(bool is_marked)
{
	if (fork_wiped->has_capture)
		return;
	fork_wiped->has_capture = true;
	this_thread.random_state = 0;
	this_thread.owner_id = 0;
	if (has_own_counts)
		describe_origin(is_marked);
	has_own_counts = false;
	origin.first_chunk = capture.chunk_count;
	if (!capture.recording) {
		capture_leave_file();
	} else if (capture_create() == 0) {
		capture_set_flags(RAW_FORKED | RAW_UNTOUCHED_FORK);
		capture.header->origin = origin;
	}
	timeline_reset();
}

void inherit_before_fork(void)
{
	LOCKED_SECTION(section);
	inherit_file(false);
	lock_before_fork();
	if (has_own_counts && capture.recording)
		history_mark_fork();
}

void inherit_after_fork_in_child(void)
{
	lock_after_fork_in_child();
	LOCKED_SECTION(section);
	inherit_file(true);
}

// Adds to the child's own bucket with the key of an inherited one.
static void add_live(uint32_t inherited_id, int64_t blocks, const uint64_t bytes[RAW_MEASURES])
{
	bool wide = bucket_is_wide(capture_record(inherited_id));
	struct appender *appender =
	        wide ? &first_ledger->wide_appender : &first_ledger->narrow_appender;
	// The lock is held, so appending must not need it.
	if (!capture_has_room(appender, sizeof(struct raw_wide_bucket)) &&
	    !capture_add_chunk(appender))
		return;
	struct raw_wide_bucket *bucket = capture_record(bucket_own(first_ledger, inherited_id));
	bucket->blocks.live += blocks;
	for (int measure = 0; wide && measure < RAW_MEASURES; measure++)
		bucket->bytes[measure].live += bytes[measure];
}

static void recount_block(const void *address, uint32_t *cell)
{
	uint32_t id = *cell >> CELL_ID_SHIFT;
	if (id == UNCOUNTED_ID)
		return;
	uint64_t bytes[RAW_MEASURES];
	block_measure(block_describe(address, id), bytes);
	add_live(id, 1, bytes);
}

static void add_late_changes(const struct ledger_history *past)
{
	if (!past->late_changes || past->late_fork_number != origin.fork_number)
		return;
	for (size_t slot = 0; slot < LATE_CHANGE_SLOTS; slot++) {
		const struct late_change *change = &past->late_changes[slot];
		if (change->fork_number == origin.fork_number &&
		    (change->blocks || change->bytes[RAW_REQUESTED] || change->bytes[RAW_USABLE]))
			add_live(change->id, change->blocks, change->bytes);
	}
}

void inherit_heap(void)
{
	inherit_file(false);
	const struct ledger *parents_ledgers = ledgers_first(), *ledger;
	peak_inherit();
	mapping_sites_inherit();
	reading_inherit();
	ledgers_abandon();
	history = (struct history){0};
	has_own_counts = true;
	if (!capture.recording || !(first_ledger = ledger_create()))
		return;
	for (ledger = parents_ledgers; ledger; ledger = ledger->next)
		if (ledger->history.overflowed_fork_number == origin.fork_number)
			capture.header->origin.fork_number = origin.fork_number = 0;
	capture_clear_flags(RAW_UNTOUCHED_FORK);
	for (ledger = parents_ledgers; ledger && origin.fork_number; ledger = ledger->next)
		add_late_changes(&ledger->history);
	// The shadow is private, and tells exactly which blocks were live at the fork.
	if (!origin.fork_number)
		shadow_visit_blocks(recount_block);
	ledger_put_idle(first_ledger);
}
