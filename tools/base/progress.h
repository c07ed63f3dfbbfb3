// Long work says how far it is; the command line decides whether anyone sees it.
#pragma once

#include <stddef.h>

// A total of 0 means that it is unknown. Cheap enough to call for each item, from any thread.
void progress_step(const char *task, size_t done, size_t total);
// Nobody waits for the calling thread, so its steps are not shown.
void progress_mute_thread(void);

typedef void progress_listener(const char *task, size_t done, size_t total);
void progress_listen(progress_listener *listener);
