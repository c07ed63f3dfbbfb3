// Reads the heaps of a run's processes beside them: when one has grown and then lies quiet, and
// when its RSS has risen.
#pragma once

#include "heap/results.h"

// Time to wind a reading up, before the program goes on: this part of a pause.
#define READING_SPARE_PART 20

// On a thread of its own. It leaves alone the process whose pid is in that word, which is being
// read in a pause. The word, the folder and the results outlive it.
struct watcher *watcher_start(const char *folder, bool keeps_examples, struct results *results,
                              const gint *paused_pid);
// Reads every process. Takes at most a pause.
void watcher_read_now(struct watcher *watcher);
void watcher_stop(struct watcher *watcher);
