#include "tui/feed.h"

// Reading takes about a fifth of a core at most. One slow read alone causes no long rest.
#define REST_PER_WORK 4

static void *read_snapshot(void *pointer)
{
	struct feed *feed = pointer;
	gint64 start = g_get_monotonic_time();
	g_clear_error(&feed->error);
	struct profile *profile = feed->read(feed->data, &feed->ended, &feed->error);
	gint64 end = g_get_monotonic_time();
	feed->due = end + MAX(G_USEC_PER_SEC, MIN(end - start, feed->last_read) * REST_PER_WORK);
	feed->last_read = end - start;
	g_atomic_int_set(&feed->finished, true);
	return profile;
}

struct profile *feed_poll(struct feed *feed)
{
	if (feed->thread)
		return g_atomic_int_compare_and_exchange(&feed->finished, true, false)
		               ? g_thread_join(g_steal_pointer(&feed->thread))
		               : NULL;
	if (!feed->ended && g_get_monotonic_time() >= feed->due)
		feed->thread = g_thread_new("snapshot", read_snapshot, feed);
	return NULL;
}

bool feed_has_ended(const struct feed *feed)
{
	return !feed->thread && feed->ended;
}

const char *feed_fault(const struct feed *feed)
{
	return !feed->thread && feed->error ? feed->error->message : NULL;
}

void feed_stop(struct feed *feed)
{
	struct profile *unread =
	        feed->thread ? g_thread_join(g_steal_pointer(&feed->thread)) : NULL;
	if (unread)
		profile_free(unread);
	g_clear_error(&feed->error);
}
