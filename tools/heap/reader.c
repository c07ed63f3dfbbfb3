#include "heap/reader.h"

#include "heap/watcher.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct reader {
	char *folder;
	bool keeps_examples;
	struct doorbell *doorbell;
	struct results *results;
	struct poller *poller;
	struct watcher *watcher;
	GThread *server;
	bool is_stopping;
	gint paused_pid; // of the process whose heap is being read; or 0
};

// One process, while it waits.
struct pause {
	struct reader *reader;
	const struct reading_request *request;
	struct agent_identity identity;
	struct agent agent;
	gint64 deadline;
};

static void *read_all_but_heap(void *data)
{
	const struct pause *pause = data;
	struct reader *reader = pause->reader;
	poller_poll_now(reader->poller, pause->identity.start_unix_ns);
	results_read_mappings(reader->results, pause->identity, &pause->agent,
	                      pause->request->moment == READING_AT_EXIT, pause->deadline);
	return NULL;
}

static void read_heap(const struct pause *pause, struct reading_terms terms)
{
	struct reader *reader = pause->reader;
	enum reading_moment moment =
	        pause->request->moment == READING_AT_EXIT ? READING_AT_EXIT : READING_AT_PEAK;
	g_autoptr(Memory) copy = NULL;
	terms.copy = &copy;
	if (!results_make_way(reader->results, pause->identity, moment,
	                      agent_footprint(&pause->agent), &copy))
		return;
	g_atomic_int_set(&reader->paused_pid, (gint)pause->agent.pid);
	g_autoptr(GError) error = NULL;
	struct heap *heap = agent_read_heap(&pause->agent, terms, &error);
	if (heap) {
		heap->moved |= g_atomic_int_get(&reader->doorbell->is_disturbed);
		results_keep(reader->results, pause->identity, moment, heap);
	} else if (error) {
		results_refuse(reader->results, pause->identity, error);
	}
	g_atomic_int_set(&reader->paused_pid, 0);
}

static void serve(struct reader *reader, struct reading_request request)
{
	uint64_t wait_microseconds = MIN(request.wait_ns, READER_PAUSE_NS) / 1000;
	struct pause pause = {
	        reader,
	        &request,
	        {request.pid, request.start_unix_ns, request.directory},
	        .deadline = g_get_monotonic_time() +
	                    (gint64)(wait_microseconds - wait_microseconds / READING_SPARE_PART)};
	g_autoptr(GError) error = NULL;
	if (!agent_find_in_namespaces(pause.identity, &pause.agent, &error)) {
		results_refuse(reader->results, pause.identity, error);
		return;
	}
	GThread *helper = g_thread_new("side", read_all_but_heap, &pause);
	struct reading_terms terms = {&request, pause.deadline,
	                              .keeps_examples = reader->keeps_examples};
	if (request.moment == READING_OF_MAPPINGS)
		results_read_account(reader->results, pause.identity, &pause.agent, terms);
	else
		read_heap(&pause, terms);
	g_thread_join(helper);
}

static void futex(uint32_t *word, int operation, uint32_t value)
{
	syscall(SYS_futex, word, operation, value, &(struct timespec){1, 0}, NULL, 0);
}

static void open_doorbell(struct doorbell *doorbell, uint32_t state)
{
	g_atomic_int_set(&doorbell->state, state - state % DOORBELL_PHASES + DOORBELL_PHASES);
	futex(&doorbell->state, FUTEX_WAKE, INT32_MAX);
}

static void *serve_doorbell(void *data)
{
	struct reader *reader = data;
	struct doorbell *doorbell = reader->doorbell;
	for (;;) {
		uint32_t state = g_atomic_int_get(&doorbell->state);
		if (__atomic_load_n(&reader->is_stopping, __ATOMIC_SEQ_CST))
			return NULL;
		gint64 since = g_get_monotonic_time();
		if (state % DOORBELL_PHASES != DOORBELL_ASKED) {
			futex(&doorbell->state, FUTEX_WAIT, state);
			// Its claimant was killed.
			if (state % DOORBELL_PHASES != DOORBELL_FREE &&
			    (uint32_t)g_atomic_int_get(&doorbell->state) == state &&
			    g_get_monotonic_time() - since >= G_USEC_PER_SEC)
				open_doorbell(doorbell, state);
		} else if (g_atomic_int_compare_and_exchange((gint *)&doorbell->state, (gint)state,
		                                             (gint)(state + 1))) {
			serve(reader, doorbell->request);
			open_doorbell(doorbell, state);
		}
	}
}

void reader_read_now(struct reader *reader)
{
	watcher_read_now(reader->watcher);
}

static pthread_mutex_t *presence_of(struct doorbell *doorbell)
{
	return (void *)doorbell->mutex_room;
}

struct reader *reader_new(const char *folder, bool keeps_examples)
{
	g_autofree char *path = g_build_filename(folder, DOORBELL_NAME, NULL);
	int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct doorbell *doorbell = posix_fallocate(descriptor, 0, sizeof(*doorbell)) == 0
	                                    ? mmap(NULL, sizeof(*doorbell), PROT_READ | PROT_WRITE,
	                                           MAP_SHARED, descriptor, 0)
	                                    : MAP_FAILED;
	close(descriptor);
	if (doorbell == MAP_FAILED) {
		unlink(path);
		return NULL;
	}
	// A child that maps a file in the folder counts as one of the program's.
	madvise(doorbell, sizeof(*doorbell), MADV_DONTFORK);
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(presence_of(doorbell), &attributes);
	pthread_mutex_lock(presence_of(doorbell));
	struct reader *reader = g_new0(struct reader, 1);
	reader->folder = g_strdup(folder);
	reader->keeps_examples = keeps_examples;
	reader->doorbell = doorbell;
	reader->results = results_new();
	return reader;
}

void reader_start(struct reader *reader, struct poller *poller)
{
	reader->poller = poller;
	reader->server = g_thread_new("doorbell", serve_doorbell, reader);
	reader->watcher = watcher_start(reader->folder, reader->keeps_examples, reader->results,
	                                &reader->paused_pid);
}

GPtrArray *reader_stop(struct reader *reader)
{
	pthread_mutex_unlock(presence_of(reader->doorbell));
	__atomic_store_n(&reader->is_stopping, true, __ATOMIC_SEQ_CST);
	open_doorbell(reader->doorbell, (uint32_t)g_atomic_int_get(&reader->doorbell->state));
	g_clear_pointer(&reader->server, g_thread_join);
	g_clear_pointer(&reader->watcher, watcher_stop);
	g_autofree char *path = g_build_filename(reader->folder, DOORBELL_NAME, NULL);
	unlink(path);
	munmap(reader->doorbell, sizeof(*reader->doorbell));
	GPtrArray *results = results_finish(reader->results);
	g_free(reader->folder);
	g_free(reader);
	return results;
}
