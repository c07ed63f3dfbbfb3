// Reads the RSS and the counts of running processes now and then, for their timelines. It reads
// their raw captures and /proc, so they never wait for it.
#pragma once

#include "model/profile.h"

struct poller;

// Polls every raw capture that appears in the folder, which may be NULL, on a thread of its own.
struct poller *poller_start(const char *folder);
// Also polls this one, starting now.
void poller_watch(struct poller *poller, const char *raw_path);
// For a moment that must not be missed. Any thread may call it.
void poller_poll_now(struct poller *poller, uint64_t start_unix_ns);
// Adds the polls so far to a profile that has just been read from the raw captures.
void poller_fill(struct poller *poller, struct profile *profile);
// The polls stay.
void poller_stop(struct poller *poller);
void poller_free(struct poller *poller);
typedef struct poller Poller;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Poller, poller_free)
