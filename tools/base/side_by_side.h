// Does one job on two items at once, such as the two captures of a comparison.
#pragma once

#include <glib.h>

static inline void side_by_side(GThreadFunc job, void *first, void *second)
{
	GThread *thread = g_thread_new("side", job, second);
	job(first);
	g_thread_join(thread);
}
