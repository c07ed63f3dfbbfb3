// The capture as the agent sees it: a header, and records that are found by id.
#pragma once

#include "agent/system/recording.h"

#include <stdbool.h>
#include <stddef.h>

#define CHUNK_IDS (RAW_CHUNK_BYTES / RAW_ID_UNIT)
#define NO_OWNER 0

struct chunk {
	uintptr_t origin; // where id 0 would be, if the whole file were mapped with this chunk
	uint32_t owner;   // the only one who may count in it
	uint16_t used_bytes;
	uint16_t kind;
};

INTERNAL struct chunk capture_chunks[RAW_MAX_BYTES / RAW_CHUNK_BYTES];

// Appends records of one kind, for one thread at a time. Starts with no chunk.
struct appender {
	enum raw_chunk_kind kind;
	uint32_t owner;
	uint32_t chunk;
};

// Moves the header into a new file. A parent's records can still be read, but not written.
// Returns 0, or -errno.
int capture_create(void);
// Stops recording, and touches the file no more: it is a parent's.
void capture_leave_file(void);

ALWAYS_INLINE void *capture_record(uint32_t id)
{
	return (void *)(capture_chunks[id / CHUNK_IDS].origin + (size_t)id * RAW_ID_UNIT);
}

ALWAYS_INLINE struct raw_chunk *capture_chunk(uint32_t index)
{
	return capture_record(index * CHUNK_IDS);
}

// Needs the lock.
bool capture_add_chunk(struct appender *appender);
bool capture_add_chunk_slow(struct appender *appender);

ALWAYS_INLINE bool capture_has_room(const struct appender *appender, size_t bytes)
{
	return appender->chunk >= capture.inherited_ids / CHUNK_IDS &&
	       capture_chunks[appender->chunk].used_bytes + bytes <= RAW_CHUNK_BYTES;
}

// The id of the record that is appended next, given room for it. It starts zeroed.
ALWAYS_INLINE uint32_t capture_next_id(const struct appender *appender)
{
	return appender->chunk * CHUNK_IDS +
	       capture_chunks[appender->chunk].used_bytes / RAW_ID_UNIT;
}

ALWAYS_INLINE void capture_commit(const struct appender *appender, size_t bytes)
{
	struct chunk *chunk = &capture_chunks[appender->chunk];
	store_release(&chunk->used_bytes, chunk->used_bytes + bytes);
	store_release(&capture_chunk(appender->chunk)->used_bytes, chunk->used_bytes);
}

// Returns the record's id, or 0 once recording has stopped.
ALWAYS_INLINE uint32_t capture_append(struct appender *appender, const void *record, size_t bytes)
{
	if (unlikely(!capture_has_room(appender, bytes)) && !capture_add_chunk_slow(appender))
		return 0;
	uint32_t id = capture_next_id(appender);
	__builtin_memcpy(capture_record(id), record, bytes);
	capture_commit(appender, bytes);
	return id;
}

// Appends a note whose fixed part is followed by one or two strings. Needs the lock.
uint32_t capture_add_note(struct raw_note *note, size_t fixed_bytes, const char *text,
                          const char *second_text);
