#include "process/poller.h"

#include "base/progress.h"
#include "capture/raw_end.h"
#include "capture/raw_poll.h"
#include "capture/raw_timeline.h"
#include "process/live.h"
#include "process/proc.h"

#include <fcntl.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

// When a process has this many polls, every other one goes, and they come half as often.
#define MAX_POLLS 128
#define FIRST_INTERVAL_NS 4000000
// Between polls, only the RSS is read. It gets a poll of its own if it is higher by this part.
#define LONGEST_PAUSE_NS 100000000
#define NEW_HIGH_PART 32
// Polling takes at most this share of a core: one part in so many.
#define REST_PER_WORK 50
#define MAX_RUNNING 256
#define MAX_ENDED 64

// One process image.
struct polled {
	char *path;
	uint64_t start_unix_ns;
	uint32_t own_pid;
	uint32_t pid; // as this process knows it; 0 until it has been found
	uint64_t interval_ns;
	uint64_t due_ns; // since its start
	uint64_t highest_rss_bytes;
	uint64_t highest_bytes; // of that and its heap
	bool is_last_extra;     // its last poll came between two regular ones
	GArray *polls;          // struct raw_poll
};

struct poller {
	char *folder;
	GThread *thread;
	GAsyncQueue *alarm; // ends a pause
	GMutex lock;        // for what follows
	GHashTable *seen_paths;
	GPtrArray *running, *ended; // struct polled
};

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void polled_free(void *data)
{
	struct polled *polled = data;
	g_array_unref(polled->polls);
	g_free(polled->path);
	g_free(polled);
}

static void close_capture(struct raw_file *file)
{
	close(file->descriptor);
	raw_file_free(file);
}

typedef struct raw_file OpenCapture;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenCapture, close_capture)

// NULL unless it is a raw capture with a timeline.
static struct raw_file *open_capture(const char *path)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	g_autoptr(RawFile) file = raw_file_open(descriptor, NULL);
	if (file && memcmp(file->header.magic, RAW_MAGIC, sizeof(RAW_MAGIC)) == 0 &&
	    file->header.flags & RAW_TIMED_POINTS)
		return g_steal_pointer(&file);
	close(descriptor);
	return NULL;
}

static void add_capture(struct poller *poller, const char *path)
{
	if (poller->running->len == MAX_RUNNING || g_hash_table_contains(poller->seen_paths, path))
		return;
	g_autoptr(OpenCapture) file = open_capture(path);
	if (!file)
		return;
	struct polled polled = {.path = g_strdup(path),
	                        .start_unix_ns = file->header.start_unix_ns,
	                        .own_pid = file->header.pid,
	                        .interval_ns = FIRST_INTERVAL_NS,
	                        .polls = g_array_new(false, false, sizeof(struct raw_poll))};
	g_array_set_clear_func(polled.polls, raw_poll_clear);
	g_hash_table_add(poller->seen_paths, g_strdup(path));
	g_ptr_array_add(poller->running, g_memdup2(&polled, sizeof(polled)));
}

static void find_captures(struct poller *poller)
{
	g_autoptr(GDir) entries = poller->folder ? g_dir_open(poller->folder, 0, NULL) : NULL;
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(poller->folder, name, NULL);
		add_capture(poller, path);
	}
}

static bool counts_in(uint32_t pid, const struct polled *polled)
{
	g_autofree char *path = capture_of_process(pid, NULL);
	g_autoptr(OpenCapture) file = path ? open_capture(path) : NULL;
	return file && file->header.start_unix_ns == polled->start_unix_ns;
}

// It may know itself by another pid. 0 if it has gone.
static uint32_t find_pid(const struct polled *polled)
{
	if (counts_in(polled->own_pid, polled))
		return polled->own_pid;
	g_autoptr(GArray) pids = proc_known_inside_as(polled->own_pid);
	for (guint i = 0; i < pids->len; i++)
		if (counts_in(g_array_index(pids, uint32_t, i), polled))
			return g_array_index(pids, uint32_t, i);
	return 0;
}

// The highest RSS so far is never the poll that goes.
static void thin_out(struct polled *polled)
{
	struct raw_poll *polls = (void *)polled->polls->data;
	for (guint i = polled->polls->len / 2 * 2; i; i -= 2) {
		bool keeps_later = polls[i - 1].point.rss_bytes == polled->highest_rss_bytes &&
		                   polls[i - 2].point.rss_bytes < polled->highest_rss_bytes;
		g_array_remove_index(polled->polls, i - 1 - keeps_later);
	}
}

static void add_poll(struct polled *polled, struct raw_poll poll, bool is_extra)
{
	GArray *polls = polled->polls;
	// Of a climb between two regular polls, only the top stays.
	if (is_extra && polled->is_last_extra &&
	    g_array_index(polls, struct raw_poll, polls->len - 1).point.rss_bytes <=
	            poll.point.rss_bytes)
		g_array_set_size(polls, polls->len - 1);
	if (polls->len == MAX_POLLS) {
		thin_out(polled);
		uint64_t span_ns =
		        poll.point.time_ns - g_array_index(polls, struct raw_poll, 0).point.time_ns;
		polled->interval_ns = MAX(polled->interval_ns, span_ns / polls->len);
	}
	g_array_append_val(polls, poll);
	polled->is_last_extra = is_extra;
	polled->highest_rss_bytes = MAX(polled->highest_rss_bytes, poll.point.rss_bytes);
	polled->highest_bytes =
	        MAX(polled->highest_bytes, MAX(poll.point.rss_bytes, poll.point.footprint_bytes));
	if (!is_extra)
		polled->due_ns = poll.point.time_ns + polled->interval_ns;
}

// Returns false once the process has gone.
static bool poll_process(struct polled *polled, bool is_forced)
{
	g_autoptr(OpenCapture) file = open_capture(polled->path);
	if (!file || file->header.flags & RAW_EXITED || raw_ended_in_exec(&file->header))
		return false;
	const struct raw_header *header = &file->header;
	polled->pid = polled->pid ?: find_pid(polled);
	uint64_t rss_bytes = polled->pid ? proc_rss_bytes(polled->pid) : 0;
	if (!rss_bytes)
		return false;
	// The agent measures its own share at its first allocation, unless it is refused.
	rss_bytes -= header->agent_rss_bytes ? MIN(rss_bytes, header->agent_rss_bytes) : rss_bytes;
	int64_t time_ns = (int64_t)(clock_ns(CLOCK_MONOTONIC) - header->timed.start_ns);
	bool is_due = (uint64_t)time_ns >= polled->due_ns;
	bool is_new_high =
	        rss_bytes > polled->highest_rss_bytes + polled->highest_rss_bytes / NEW_HIGH_PART;
	if (time_ns < 0 || header->flags & RAW_UNTOUCHED_FORK ||
	    !(is_due || is_new_high || is_forced))
		return true;
	struct raw_poll poll = {0};
	if (!raw_poll_read(file, &poll)) {
		raw_poll_clear(&poll);
		return true;
	}
	poll.point.time_ns = (uint64_t)time_ns;
	poll.point.rss_bytes = rss_bytes;
	add_poll(polled, poll, !is_due);
	return true;
}

static void keep_ended(GPtrArray *ended, struct polled *polled)
{
	g_ptr_array_add(ended, polled);
	guint smallest = 0;
	for (guint i = 1; i < ended->len; i++)
		if (((struct polled *)ended->pdata[i])->highest_bytes <
		    ((struct polled *)ended->pdata[smallest])->highest_bytes)
			smallest = i;
	if (ended->len > MAX_ENDED)
		g_ptr_array_remove_index_fast(ended, smallest);
}

// Returns how long to pause.
static uint64_t poll_all(struct poller *poller, uint64_t longest_ns)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&poller->lock);
	find_captures(poller);
	for (guint i = poller->running->len; i--;) {
		struct polled *polled = poller->running->pdata[i];
		if (poll_process(polled, false))
			longest_ns = MIN(longest_ns, polled->interval_ns);
		else
			keep_ended(poller->ended, g_ptr_array_steal_index_fast(poller->running, i));
	}
	return longest_ns;
}

static void *work(void *data)
{
	struct poller *poller = data;
	progress_mute_thread();
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	for (uint64_t pause_ns = FIRST_INTERVAL_NS;
	     !g_async_queue_timeout_pop(poller->alarm, pause_ns / 1000);) {
		uint64_t age_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
		pause_ns = poll_all(
		        poller, CLAMP(age_ns / MAX_POLLS * 2, FIRST_INTERVAL_NS, LONGEST_PAUSE_NS));
		// The first moments of a run are worth some more.
		uint64_t earned_ns = age_ns + LONGEST_PAUSE_NS * 5;
		uint64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) * REST_PER_WORK;
		pause_ns = MAX(pause_ns, spent_ns - MIN(spent_ns, earned_ns));
	}
	return NULL;
}

struct poller *poller_start(const char *folder)
{
	struct poller *poller = g_new0(struct poller, 1);
	poller->folder = g_strdup(folder);
	poller->alarm = g_async_queue_new();
	poller->seen_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	poller->running = g_ptr_array_new_with_free_func(polled_free);
	poller->ended = g_ptr_array_new_with_free_func(polled_free);
	// Signals are for the thread that started it.
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	poller->thread = g_thread_try_new("timeline", work, poller, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return poller;
}

void poller_watch(struct poller *poller, const char *raw_path)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&poller->lock);
	guint count = poller->running->len;
	add_capture(poller, raw_path);
	if (poller->running->len > count)
		poll_process(poller->running->pdata[count], true);
}

static struct polled *find_polled(const GPtrArray *all, uint64_t start_unix_ns)
{
	for (guint i = 0; i < all->len; i++)
		if (((struct polled *)all->pdata[i])->start_unix_ns == start_unix_ns)
			return all->pdata[i];
	return NULL;
}

void poller_poll_now(struct poller *poller, uint64_t start_unix_ns)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&poller->lock);
	if (!find_polled(poller->running, start_unix_ns))
		find_captures(poller);
	struct polled *polled = find_polled(poller->running, start_unix_ns);
	if (polled)
		poll_process(polled, true);
}

void poller_fill(struct poller *poller, struct profile *profile)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&poller->lock);
	for (guint i = 0; i < profile->processes->len; i++) {
		struct process *process = profile->processes->pdata[i];
		const struct polled *polled =
		        find_polled(poller->running, process->start_unix_ns)
		                ?: find_polled(poller->ended, process->start_unix_ns);
		if (polled && polled->own_pid == process->pid)
			raw_timeline_add_polls(process, polled->polls);
	}
	timelines_limit_parts(profile);
}

void poller_stop(struct poller *poller)
{
	g_async_queue_push(poller->alarm, poller);
	g_clear_pointer(&poller->thread, g_thread_join);
}

void poller_free(struct poller *poller)
{
	poller_stop(poller);
	g_async_queue_unref(poller->alarm);
	g_hash_table_unref(poller->seen_paths);
	g_ptr_array_unref(poller->running);
	g_ptr_array_unref(poller->ended);
	g_mutex_clear(&poller->lock);
	g_free(poller->folder);
	g_free(poller);
}
