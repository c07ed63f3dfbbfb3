// Fresh snapshots of a running process, read in the background so that keys are never kept waiting.
#pragma once

#include "model/profile.h"

// Returns NULL when it has no snapshot. Sets ended if there will be no later one.
typedef struct profile *snapshot_reader(void *data, bool *ended, GError **error);

struct feed {
	snapshot_reader *read;
	void *data;
	GThread *thread; // while reading
	int finished;    // set by the thread
	gint64 due;      // when to read next, in monotonic microseconds
	// The thread's, while there is one.
	gint64 last_read; // how long it took
	bool ended;
	GError *error;
};

// A snapshot for the caller to free, if one has just become ready. Never blocks.
struct profile *feed_poll(struct feed *feed);
bool feed_has_ended(const struct feed *feed);
// Why the latest snapshot failed, or NULL.
const char *feed_fault(const struct feed *feed);
void feed_stop(struct feed *feed);
