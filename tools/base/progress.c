#include "base/progress.h"

static progress_listener *current_listener;

void progress_step(const char *task, size_t done, size_t total)
{
	if (current_listener)
		current_listener(task, done, total);
}

void progress_listen(progress_listener *listener)
{
	current_listener = listener;
}
