// What /proc says about processes that count in a capture.
#pragma once

#include "model/profile.h"

// The pids (uint32_t) of the running processes that have a capture in the folder, or may yet
// make one there, after a moment's wait for them to end. The folder's path is canonical, and no
// older than this process.
GArray *live_users_of(const char *folder);

// The pid of `heapslack run` is the one that a shell's $! gives, and stands for its program.
uint32_t live_past_launcher(uint32_t pid);
// The raw capture that a running process counts in.
char *capture_of_process(uint32_t pid, GError **error);
// Tells the processes that are still running from those that were killed. given_pid is the one
// that the capture was found by, or 0.
void live_mark_running(struct profile *profile, uint32_t given_pid);
