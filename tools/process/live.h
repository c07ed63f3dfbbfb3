// What /proc says about processes that count in a capture.
#pragma once

#include <glib.h>
#include <stdint.h>

// The pids (uint32_t) of the running processes that have a capture in the folder, or may yet
// make one there. The folder's path is canonical, and no older than this process.
GArray *live_users_of(const char *folder);

// The raw capture that a running process counts in.
char *capture_of_process(uint32_t pid, GError **error);
