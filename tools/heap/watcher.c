#include "heap/watcher.h"

#include "process/proc.h"

#include <sys/resource.h>
#include <unistd.h>

// Each round looks at the RSS, and one in so many at the heap.
#define ROUND_MICROSECONDS 50000
#define ROUNDS_PER_POLL 5
#define UNPAUSED_MICROSECONDS 4000000
#define MIN_POLLED_BYTES (1 << 20)
#define QUIET_PART 100
#define MAX_QUIET_RISE_BYTES (1 << 20) // in a round
#define FALLEN_PART 8
#define SETTLING_ROUNDS 6
#define NICENESS 5 // the program comes first
#define RSS_STEP_PART 20

// A process that has been running for a while.
struct polled {
	struct agent_identity identity;
	uint64_t footprint;        // at the last poll
	uint64_t mapped_rss_bytes; // when its mappings were last read
	uint64_t highest_footprint;
	uint64_t latest_footprint; // in the last round
	uint64_t level_rounds;     // since it last climbed
};

struct watcher {
	const char *folder;
	bool keeps_examples;
	struct results *results;
	const gint *paused_pid;
	GThread *thread;
	GThread *summer; // sums up a copied heap; or NULL
	gint is_summing;
	GHashTable *seen_names;
	GArray *polled;
	GMutex lock; // for what follows
	GCond changed;
	bool is_stopping, wants_all;
};

static void find_new_processes(struct watcher *watcher)
{
	g_autoptr(GDir) entries = g_dir_open(watcher->folder, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		if (g_hash_table_contains(watcher->seen_names, name))
			continue;
		g_autofree char *path = g_build_filename(watcher->folder, name, NULL);
		struct polled polled = {0};
		if (!agent_identity_read(path, &polled.identity))
			continue;
		g_hash_table_add(watcher->seen_names, g_strdup(name));
		g_array_append_val(watcher->polled, polled);
	}
}

static struct reading_terms terms_of(const struct watcher *watcher, gint64 last_deadline)
{
	return (struct reading_terms){
	        NULL, last_deadline ?: g_get_monotonic_time() + UNPAUSED_MICROSECONDS,
	        watcher->keeps_examples, .paused_pid = last_deadline ? NULL : watcher->paused_pid};
}

// A program may also give pages back without unmapping them, or die.
static void poll_mappings(struct watcher *watcher, struct polled *polled, const struct agent *agent,
                          gint64 last_deadline)
{
	uint64_t bytes = proc_rss_bytes(agent->pid);
	if (!last_deadline &&
	    bytes <= polled->mapped_rss_bytes + polled->mapped_rss_bytes / RSS_STEP_PART)
		return;
	polled->mapped_rss_bytes = bytes;
	results_read_mappings(watcher->results, polled->identity, agent, last_deadline != 0,
	                      last_deadline ?: g_get_monotonic_time() + READER_PAUSE_NS / 1000);
}

// A heap that is climbing to a new peak will be read there.
static void poll_rss(struct watcher *watcher, struct polled *polled, const struct agent *agent)
{
	uint64_t footprint = agent_footprint(agent), highest = polled->highest_footprint;
	polled->highest_footprint = MAX(highest, footprint);
	polled->latest_footprint = footprint;
	bool climbs = footprint > highest + MIN(highest / QUIET_PART, MAX_QUIET_RISE_BYTES);
	polled->level_rounds = climbs ? 0 : polled->level_rounds + 1;
	if (!climbs)
		results_read_account(watcher->results, polled->identity, agent,
		                     terms_of(watcher, 0));
}

// Returns false once the process has gone.
static bool poll_process(struct watcher *watcher, struct polled *polled, bool is_poll,
                         gint64 last_deadline)
{
	struct agent agent;
	if (!agent_find(polled->identity, &agent, NULL))
		return false;
	if (!last_deadline && g_atomic_int_get(watcher->paused_pid) == (gint)agent.pid)
		return true;
	if (!last_deadline)
		poll_rss(watcher, polled, &agent);
	if (!is_poll)
		return true;
	poll_mappings(watcher, polled, &agent, last_deadline);
	uint64_t footprint = agent_footprint(&agent), earlier = polled->footprint;
	polled->footprint = footprint;
	uint64_t read = results_largest_read(watcher->results, polled->identity);
	// The agent leaves a forked child alone until it has a heap of its own.
	uint64_t least = MAX(read + read / READING_GROWTH_PART, agent_least_read_bytes(&agent));
	bool is_quiet = MAX(footprint, earlier) - MIN(footprint, earlier) <= footprint / QUIET_PART;
	bool is_due = last_deadline ? !(agent.flags & RAW_FORKED) || footprint > least
	                            : is_quiet && footprint >= MAX(least, MIN_POLLED_BYTES);
	struct heap *heap =
	        is_due ? agent_read_heap(&agent, terms_of(watcher, last_deadline), NULL) : NULL;
	if (heap)
		results_keep(watcher->results, polled->identity,
		             last_deadline ? READING_AT_EXIT : READING_AT_PEAK, heap);
	return true;
}

static void *read_copy(void *data)
{
	struct watcher *watcher = data;
	results_read_copy(watcher->results);
	g_atomic_int_set(&watcher->is_summing, false);
	return NULL;
}

// The copy of a heap that is still climbing will be replaced, so it is left for now.
static void start_summing(struct watcher *watcher)
{
	struct agent_identity identity;
	uint64_t footprint = results_find_copy(watcher->results, &identity);
	if (!footprint || g_atomic_int_get(&watcher->is_summing))
		return;
	for (guint i = 0; i < watcher->polled->len; i++) {
		const struct polled *polled = &g_array_index(watcher->polled, struct polled, i);
		if (polled->identity.start_unix_ns == identity.start_unix_ns &&
		    polled->level_rounds < SETTLING_ROUNDS &&
		    polled->latest_footprint > footprint - footprint / FALLEN_PART)
			return;
	}
	g_clear_pointer(&watcher->summer, g_thread_join);
	watcher->is_summing = true;
	watcher->summer = g_thread_new("summer", read_copy, watcher);
}

static void *poll_processes(void *data)
{
	struct watcher *watcher = data;
	// On Linux each thread has its own, which those that it starts inherit.
	setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + NICENESS);
	for (uint64_t round = 1;; round++) {
		g_mutex_lock(&watcher->lock);
		gint64 due = g_get_monotonic_time() + ROUND_MICROSECONDS;
		while (!watcher->is_stopping && !watcher->wants_all &&
		       g_cond_wait_until(&watcher->changed, &watcher->lock, due))
			continue;
		bool is_stopping = watcher->is_stopping, wants_all = watcher->wants_all;
		g_mutex_unlock(&watcher->lock);
		if (is_stopping)
			return NULL;
		gint64 last_deadline =
		        wants_all ? g_get_monotonic_time() + READER_PAUSE_NS / 1000 *
		                                                     (READING_SPARE_PART - 1) /
		                                                     READING_SPARE_PART
		                  : 0;
		bool is_poll = wants_all || round % ROUNDS_PER_POLL == 0;
		if (is_poll || round < ROUNDS_PER_POLL)
			find_new_processes(watcher);
		for (guint i = watcher->polled->len; i--;)
			if (!poll_process(watcher,
			                  &g_array_index(watcher->polled, struct polled, i),
			                  is_poll, last_deadline))
				g_array_remove_index_fast(watcher->polled, i);
		g_mutex_lock(&watcher->lock);
		watcher->wants_all &= !wants_all;
		g_cond_broadcast(&watcher->changed);
		g_mutex_unlock(&watcher->lock);
		start_summing(watcher);
	}
}

void watcher_read_now(struct watcher *watcher)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher->lock);
	gint64 due = g_get_monotonic_time() + READER_PAUSE_NS / 1000;
	watcher->wants_all = true;
	g_cond_broadcast(&watcher->changed);
	while (watcher->wants_all && g_cond_wait_until(&watcher->changed, &watcher->lock, due))
		continue;
}

struct watcher *watcher_start(const char *folder, bool keeps_examples, struct results *results,
                              const gint *paused_pid)
{
	struct watcher *watcher = g_new0(struct watcher, 1);
	watcher->folder = folder;
	watcher->keeps_examples = keeps_examples;
	watcher->results = results;
	watcher->paused_pid = paused_pid;
	watcher->seen_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	watcher->polled = g_array_new(false, false, sizeof(struct polled));
	watcher->thread = g_thread_new("watcher", poll_processes, watcher);
	return watcher;
}

void watcher_stop(struct watcher *watcher)
{
	g_mutex_lock(&watcher->lock);
	watcher->is_stopping = true;
	g_cond_broadcast(&watcher->changed);
	g_mutex_unlock(&watcher->lock);
	g_thread_join(watcher->thread);
	g_clear_pointer(&watcher->summer, g_thread_join);
	g_hash_table_unref(watcher->seen_names);
	g_array_unref(watcher->polled);
	g_mutex_clear(&watcher->lock);
	g_cond_clear(&watcher->changed);
	g_free(watcher);
}
