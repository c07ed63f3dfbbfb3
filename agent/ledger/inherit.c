// The parent goes on counting in the file that the child copies, so only its keys are of use. The
// shadow is private, and tells exactly which blocks were live at the fork.
#include "agent/ledger/inherit.h"

#include "agent/ledger/buckets.h"
#include "agent/ledger/peak.h"
#include "agent/ledger/timeline.h"
#include "agent/system/capture_file.h"
#include "agent/system/shadow.h"

#include <string.h>

void inherit_file(void)
{
	if (fork_wiped->has_capture)
		return;
	fork_wiped->has_capture = true;
	this_thread.random_state = 0;
	if (!capture.recording)
		capture_leave_file();
	else if (capture_create() == 0)
		capture_set_flags(RAW_FORKED | RAW_UNTOUCHED_FORK);
	timeline_reset();
}

// Returns the record's size.
static size_t clear_counts(enum raw_chunk_kind kind, void *record)
{
	if (kind == RAW_CHUNK_NOTES) {
		struct raw_note *note = record;
		if (note->kind == RAW_NOTE_CLASS)
			((struct raw_class *)record)->zone_objects = 0;
		return note->bytes;
	}
	if (kind != RAW_CHUNK_BUCKETS && kind != RAW_CHUNK_WIDE_BUCKETS)
		return RAW_CHUNK_BYTES;
	size_t bytes = kind == RAW_CHUNK_BUCKETS ? sizeof(struct raw_bucket)
	                                         : sizeof(struct raw_wide_bucket);
	memset((struct raw_key *)record + 1, 0, bytes - sizeof(struct raw_key));
	return bytes;
}

static void publish_cleared(uint32_t index)
{
	const struct chunk *chunk = &capture_chunks[index];
	struct raw_chunk *header = capture_chunk(index);
	for (size_t offset = sizeof *header; offset < chunk->used_bytes;)
		offset += clear_counts(chunk->kind, (char *)header + offset);
	header->used_bytes = chunk->used_bytes;
	store_release(&header->kind, chunk->kind);
}

static void count_inherited(const void *address, uint32_t *cell)
{
	uint32_t id = *cell >> CELL_ID_SHIFT;
	if (id == UNCOUNTED_ID)
		return;
	struct block block = block_describe(address, id);
	bucket_count(NULL, id, block, peak_epoch(), 0, 1);
}

void inherit_heap(void)
{
	inherit_file();
	peak_inherit();
	ledgers_abandon();
	if (!capture.recording)
		return;
	capture_clear_flags(RAW_UNTOUCHED_FORK);
	if (!capture_copy_inherited())
		return;
	for (uint32_t index = FIRST_CHUNK; index < capture.chunk_count; index++)
		publish_cleared(index);
	shadow_visit_blocks(count_inherited);
	// A signal handler that forks returns to a count that is half made in the parent's file.
	if (this_thread.ledger || !this_thread.has_ledger)
		capture_file_unmap_earlier();
}
