#include "base/progress.h"

#include <stdbool.h>

static progress_listener *current_listener;
static _Thread_local bool is_muted;

void progress_step(const char *task, size_t done, size_t total)
{
	if (current_listener && !is_muted)
		current_listener(task, done, total);
}

void progress_mute_thread(void)
{
	is_muted = true;
}

void progress_listen(progress_listener *listener)
{
	current_listener = listener;
}
