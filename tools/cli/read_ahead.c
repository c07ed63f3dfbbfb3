#include "cli/read_ahead.h"

#include "base/progress.h"
#include "cli/load.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	FIRST_PAUSE_MICROSECONDS = 10000,
	LAST_PAUSE_MICROSECONDS = 1000000,
	// Each pause is longer by this part, which is so about what is left to do at the exit.
	PAUSE_GROWTH_PART = 3,
	// Reading the captures again takes at most this share of a core: one part in so many.
	REST_PER_READ = 10,
	// No lower, because the run ends by waiting for this thread, and cannot raise it again.
	NICENESS = 5,
	// Larger captures would take memory from the program.
	MAX_CAPTURE_BYTES = 64 << 20,
	// So would more than this part of what the machine or container has.
	MEMORY_PARTS = 10,
};

struct read_ahead {
	const char *folder;
	const struct locate_options *options;
	struct resolver *resolver;
	GThread *thread;
	GAsyncQueue *alarm; // ends a pause
	gint stop;
};

static uint64_t bytes_in(const char *folder)
{
	uint64_t bytes = 0;
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		struct stat status;
		if (!lstat(path, &status))
			bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
	}
	return bytes;
}

// The number after the first occurrence of a label in a file; 0 if there is none.
static uint64_t number_in(const char *path, const char *label)
{
	g_autofree char *text = NULL;
	const char *found =
	        g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
	return found ? g_ascii_strtoull(found + strlen(label), NULL, 10) : 0;
}

static bool crowds_program(void)
{
	uint64_t machine = number_in("/proc/meminfo", "MemTotal:") * 1024;
	uint64_t container =
	        number_in("/sys/fs/cgroup/memory.max", "")
	                ?: number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes", "");
	return number_in("/proc/self/status", "RssAnon:") * 1024 >
	       MIN(machine, container ?: machine) / MEMORY_PARTS;
}

static void *work(void *data)
{
	struct read_ahead *ahead = data;
	progress_mute_thread();
	// On Linux each thread has its own.
	setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + NICENESS);
	gint64 pause = FIRST_PAUSE_MICROSECONDS;
	gint64 rest = 0;
	bool is_crowding = false;
	while (!is_crowding && !g_async_queue_timeout_pop(ahead->alarm, MAX(pause, rest)) &&
	       bytes_in(ahead->folder) <= MAX_CAPTURE_BYTES) {
		gint64 start = g_get_monotonic_time();
		g_autoptr(Profile) profile = load_unresolved(ahead->folder, NULL);
		rest = (g_get_monotonic_time() - start) * REST_PER_READ;
		if (profile)
			resolver_prepare(ahead->resolver, profile, &ahead->stop);
		pause = MIN(pause + pause / PAUSE_GROWTH_PART, LAST_PAUSE_MICROSECONDS);
		is_crowding = crowds_program();
	}
	if (is_crowding && !g_atomic_int_get(&ahead->stop)) {
		resolver_free(ahead->resolver);
		ahead->resolver = resolver_new(ahead->options);
		malloc_trim(0);
	}
	return NULL;
}

struct read_ahead *read_ahead_start(const char *folder, const struct locate_options *options)
{
	struct read_ahead *ahead = g_new(struct read_ahead, 1);
	*ahead = (struct read_ahead){.folder = folder,
	                             .options = options,
	                             .resolver = resolver_new_lasting(options),
	                             .alarm = g_async_queue_new()};
	// Signals are for the thread that passes them on to the program.
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	ahead->thread = g_thread_try_new("read ahead", work, ahead, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return ahead;
}

void read_ahead_cancel(struct read_ahead *ahead)
{
	g_atomic_int_set(&ahead->stop, true);
	g_async_queue_push(ahead->alarm, ahead);
}

struct resolver *read_ahead_stop(struct read_ahead *ahead)
{
	read_ahead_cancel(ahead);
	if (ahead->thread)
		g_thread_join(ahead->thread);
	struct resolver *resolver = ahead->resolver;
	g_async_queue_unref(ahead->alarm);
	g_free(ahead);
	return resolver;
}
