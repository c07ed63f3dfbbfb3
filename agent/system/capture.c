#include "agent/system/capture.h"

#include "agent/system/capture_file.h"
#include "agent/system/kernel.h"
#include "agent/system/lock.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#define MAX_NOTE_TEXT_BYTES 4000

static struct appender notes = {.kind = RAW_CHUNK_NOTES};

struct chunk capture_chunks[RAW_MAX_BYTES / RAW_CHUNK_BYTES];

static void fill_header(struct raw_header *header, const struct raw_header *model)
{
	header->version = RAW_VERSION;
	header->machine = model->machine;
	header->used_bytes = RAW_HEADER_BYTES;
	header->flags = model->flags & ~(uint32_t)RAW_EXITED;
	header->parent_pid = model->pid ? model->pid : (uint32_t)kernel(getppid);
	header->start_unix_ns = kernel_clock_ns(CLOCK_REALTIME);
	header->sample_bytes = model->sample_bytes;
	header->page_bytes = model->page_bytes;
	header->directory = model->directory;
	header->overhead_bytes = model->overhead_bytes;
	header->mapped_overhead_bytes = model->mapped_overhead_bytes;
	header->peak_epoch = header->peak_raised_epoch = 1;
	memcpy(header->allocator, model->allocator,
	       offsetof(struct raw_header, timeline) - offsetof(struct raw_header, allocator));
	signal_fence();
	memcpy(header->magic, RAW_MAGIC, sizeof header->magic);
}

void capture_leave_file(void)
{
	add_relaxed(&capture.header->lost_children, 1);
	memmove(&fileless_header, capture.header, offsetof(struct raw_header, allocator_path));
	capture.header = &fileless_header;
	capture.recording = capture.has_file = false;
}

int capture_create(void)
{
	uint32_t pid = (uint32_t)kernel(getpid), loss;
	int error = capture_file_create(pid);
	struct raw_header *header = error ? NULL : capture_file_extend(RAW_HEADER_BYTES, &loss);
	if (!header) {
		if (!error)
			capture_file_remove();
		capture_leave_file();
		return error ? error : -ENOSPC;
	}
	header->pid = pid;
	fill_header(header, capture.header);
	capture.header = header;
	capture.inherited_ids = capture.chunk_count * CHUNK_IDS;
	capture.recording = capture.has_file = true;
	return 0;
}

static struct raw_chunk *extend_by_chunk(void)
{
	uint32_t loss = RAW_LOST_FILE_SIZE;
	if (!capture.recording)
		return NULL;
	// A forked child's ids run out before its file is full.
	struct raw_chunk *chunk = capture.chunk_count < COUNT_OF(capture_chunks)
	                                  ? capture_file_extend(RAW_CHUNK_BYTES, &loss)
	                                  : NULL;
	if (chunk)
		store_release(&capture.header->used_bytes, capture_file_used_bytes());
	else
		capture_stop(loss);
	return chunk;
}

static uintptr_t origin_of(const struct raw_chunk *memory, uint32_t index)
{
	return (uintptr_t)memory - (uintptr_t)index * RAW_CHUNK_BYTES;
}

bool capture_add_chunk(struct appender *appender)
{
	struct raw_chunk *memory = extend_by_chunk();
	if (!memory)
		return false;
	memory->used_bytes = sizeof *memory;
	store_release(&memory->kind, appender->kind);
	capture_chunks[capture.chunk_count] =
	        (struct chunk){origin_of(memory, capture.chunk_count), appender->owner,
	                       sizeof *memory, appender->kind};
	appender->chunk = capture.chunk_count;
	store_release(&capture.chunk_count, appender->chunk + 1);
	return true;
}

COLD bool capture_add_chunk_slow(struct appender *appender)
{
	LOCKED_SECTION(section);
	return capture_add_chunk(appender);
}

uint32_t capture_add_note(struct raw_note *note, size_t fixed_bytes, const char *text,
                          const char *second_text)
{
	size_t length = strnlen(text, MAX_NOTE_TEXT_BYTES);
	size_t second_length = strnlen(second_text, MAX_NOTE_TEXT_BYTES);
	note->bytes = (fixed_bytes + length + second_length + 2 + RAW_ID_UNIT - 1) & -RAW_ID_UNIT;
	if (!capture.recording ||
	    (!capture_has_room(&notes, note->bytes) && !capture_add_chunk(&notes)))
		return 0;
	uint32_t id = capture_next_id(&notes);
	char *texts = mempcpy(capture_record(id), note, fixed_bytes);
	memcpy(texts, text, length);
	memcpy(texts + length + 1, second_text, second_length);
	capture_commit(&notes, note->bytes);
	return id;
}
