#include "heap/reader.h"

#include "process/proc.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define POLL_MICROSECONDS 250000
#define UNPAUSED_MICROSECONDS 4000000
// Time to wind a reading up, before the program goes on.
#define SPARE_PART 10
#define MIN_POLLED_BYTES (1 << 20)
#define QUIET_PART 100
#define GROWTH_PART 4
#define NEAR_PART 50
#define RSS_STEP_PART 20
// Each keeps some words for each of its blocks until the run ends.
#define MAX_KEPT_PROCESSES 64

// A process that has been running for a while.
struct polled {
	struct agent_identity identity;
	uint64_t footprint;
	uint64_t rss_pages; // when its mappings were last read
};

struct reader {
	char *folder;
	bool keeps_examples;
	struct doorbell *doorbell;
	struct poller *poller;
	GThread *server, *watcher;
	GMutex lock; // for what follows
	GCond changed;
	bool is_stopping, wants_all;
	GPtrArray *results; // struct process_heaps
	// The watcher's own:
	GHashTable *seen_names;
	GArray *polled;
};

void process_heaps_free(struct process_heaps *heaps)
{
	heap_free(heaps->heaps[READING_AT_PEAK]);
	heap_free(heaps->heaps[READING_AT_EXIT]);
	mapped_unref(heaps->mapped[READING_AT_PEAK]);
	mapped_unref(heaps->mapped[READING_AT_EXIT]);
	g_free(heaps->refusal);
	g_free(heaps);
}

static uint64_t largest_read(const struct process_heaps *result)
{
	uint64_t bytes = 0;
	for (int moment = 0; result && moment < 2; moment++)
		bytes = MAX(bytes, result->heaps[moment] ? result->heaps[moment]->footprint : 0);
	return bytes;
}

static uint64_t worth(const struct process_heaps *result)
{
	const struct mapped *mapped = result->mapped[READING_AT_PEAK];
	return MAX(largest_read(result), mapped ? mapped->total.resident_bytes : 0);
}

// These three need the lock.

static struct process_heaps *find_result(struct reader *reader, struct agent_identity identity)
{
	for (guint i = 0; i < reader->results->len; i++) {
		struct process_heaps *result = reader->results->pdata[i];
		if (result->identity.pid == identity.pid &&
		    result->identity.start_unix_ns == identity.start_unix_ns)
			return result;
	}
	return NULL;
}

// NULL if the heap is too small to be among those that are kept.
static struct process_heaps *claim_result(struct reader *reader, struct agent_identity identity,
                                          uint64_t footprint)
{
	GPtrArray *results = reader->results;
	struct process_heaps *result = find_result(reader, identity);
	if (result)
		return result;
	guint smallest = 0;
	for (guint i = 1; i < results->len; i++)
		if (worth(results->pdata[i]) < worth(results->pdata[smallest]))
			smallest = i;
	if (results->len == MAX_KEPT_PROCESSES) {
		if (worth(results->pdata[smallest]) >= footprint)
			return NULL;
		g_ptr_array_remove_index_fast(results, smallest);
	}
	result = g_memdup2(&(struct process_heaps){.identity = identity}, sizeof(*result));
	g_ptr_array_add(results, result);
	return result;
}

// Frees the readings that a new one will make needless. One that took longer than a pause has
// seen more than the new one can.
static void make_way(struct process_heaps *result, enum reading_moment moment, uint64_t footprint)
{
	struct heap **peak = &result->heaps[READING_AT_PEAK];
	g_clear_pointer(&result->heaps[READING_AT_EXIT], heap_free);
	if (*peak && (moment == READING_AT_PEAK ||
	              (!(*peak)->outlasted_pause &&
	               footprint + footprint / NEAR_PART >= (*peak)->footprint)))
		g_clear_pointer(peak, heap_free);
}

static void keep(struct reader *reader, struct agent_identity identity, enum reading_moment moment,
                 struct heap *heap)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
	struct process_heaps *result = claim_result(reader, identity, heap->footprint);
	// A reading beside the program may end after a better one, or after the program.
	bool is_worse =
	        result && !heap->was_paused &&
	        ((result->heaps[READING_AT_EXIT] && result->heaps[READING_AT_EXIT]->was_paused) ||
	         (moment == READING_AT_PEAK && result->heaps[moment] &&
	          result->heaps[moment]->read_footprint >= heap->read_footprint));
	if (!result || is_worse || (!heap->read_footprint && heap->footprint)) {
		heap_free(heap);
		return;
	}
	make_way(result, moment, heap->footprint);
	result->heaps[moment] = heap;
}

static void read_mappings(struct reader *reader, struct agent_identity identity,
                          const struct agent *agent, bool is_last, gint64 deadline)
{
	struct mapped *mapped = mapped_read(agent, deadline);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
	struct process_heaps *result =
	        mapped ? claim_result(reader, identity, mapped->total.resident_bytes) : NULL;
	if (result)
		mapped_keep(result->mapped, mapped, is_last);
	mapped_unref(mapped);
}

static void refuse(struct reader *reader, struct agent_identity identity, const GError *error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
	struct process_heaps *result = claim_result(reader, identity, 0);
	if (result && !result->refusal)
		result->refusal = g_strdup(error->message);
}

static void serve(struct reader *reader, struct reading_request request)
{
	uint64_t wait_microseconds = MIN(request.wait_ns, READER_PAUSE_NS) / 1000;
	gint64 deadline = g_get_monotonic_time() +
	                  (gint64)(wait_microseconds - wait_microseconds / SPARE_PART);
	struct agent_identity identity = {request.pid, request.start_unix_ns, request.directory};
	enum reading_moment moment =
	        request.moment == READING_AT_EXIT ? READING_AT_EXIT : READING_AT_PEAK;
	g_autoptr(GError) error = NULL;
	struct agent agent;
	if (!agent_find_in_namespaces(identity, &agent, &error)) {
		refuse(reader, identity, error);
		return;
	}
	poller_poll_now(reader->poller, identity.start_unix_ns);
	bool is_only_job = request.moment == READING_OF_MAPPINGS;
	read_mappings(reader, identity, &agent, moment == READING_AT_EXIT,
	              deadline - (is_only_job ? 0 : (gint64)wait_microseconds / 2));
	if (is_only_job)
		return;
	uint64_t footprint = agent_footprint(&agent);
	g_mutex_lock(&reader->lock);
	struct process_heaps *result = claim_result(reader, identity, footprint);
	const struct heap *peak = result ? result->heaps[READING_AT_PEAK] : NULL;
	bool is_needless = !result || (moment == READING_AT_PEAK && peak && peak->outlasted_pause &&
	                               peak->footprint + peak->footprint / GROWTH_PART > footprint);
	if (!is_needless)
		make_way(result, moment, footprint);
	g_mutex_unlock(&reader->lock);
	struct heap *heap =
	        is_needless ? NULL
	                    : agent_read_heap(&agent,
	                                      (struct reading_terms){&request, deadline,
	                                                             reader->keeps_examples},
	                                      &error);
	if (heap) {
		heap->moved |= g_atomic_int_get(&reader->doorbell->is_disturbed);
		keep(reader, identity, moment, heap);
	} else if (error) {
		refuse(reader, identity, error);
	}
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

static void find_new_processes(struct reader *reader)
{
	g_autoptr(GDir) entries = g_dir_open(reader->folder, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		if (g_hash_table_contains(reader->seen_names, name))
			continue;
		g_autofree char *path = g_build_filename(reader->folder, name, NULL);
		struct polled polled = {0};
		if (!agent_identity_read(path, &polled.identity))
			continue;
		g_hash_table_add(reader->seen_names, g_strdup(name));
		g_array_append_val(reader->polled, polled);
	}
}

// A program may also give pages back without unmapping them, or die.
static void poll_mappings(struct reader *reader, struct polled *polled, const struct agent *agent,
                          gint64 last_deadline)
{
	g_autofree char *sizes = proc_read(agent->pid, "statm", NULL);
	const char *second = sizes ? strchr(sizes, ' ') : NULL;
	uint64_t pages = second ? g_ascii_strtoull(second, NULL, 10) : 0;
	if (!last_deadline && pages <= polled->rss_pages + polled->rss_pages / RSS_STEP_PART)
		return;
	polled->rss_pages = pages;
	read_mappings(reader, polled->identity, agent, last_deadline != 0,
	              last_deadline ?: g_get_monotonic_time() + READER_PAUSE_NS / 1000);
}

// Returns false once the process has gone.
static bool poll_process(struct reader *reader, struct polled *polled, gint64 last_deadline)
{
	struct agent agent;
	if (!agent_find(polled->identity, &agent, NULL))
		return false;
	poll_mappings(reader, polled, &agent, last_deadline);
	uint64_t footprint = agent_footprint(&agent), earlier = polled->footprint;
	polled->footprint = footprint;
	g_mutex_lock(&reader->lock);
	uint64_t read = largest_read(find_result(reader, polled->identity));
	g_mutex_unlock(&reader->lock);
	// The agent leaves a forked child alone until it has a heap of its own.
	uint64_t least = MAX(read + read / GROWTH_PART, agent_least_read_bytes(&agent));
	bool is_quiet = MAX(footprint, earlier) - MIN(footprint, earlier) <= footprint / QUIET_PART;
	bool is_due = last_deadline ? !(agent.flags & RAW_FORKED) || footprint > least
	                            : is_quiet && footprint >= MAX(least, MIN_POLLED_BYTES);
	struct reading_terms terms = {
	        NULL, last_deadline ?: g_get_monotonic_time() + UNPAUSED_MICROSECONDS,
	        reader->keeps_examples};
	struct heap *heap = is_due ? agent_read_heap(&agent, terms, NULL) : NULL;
	if (heap)
		keep(reader, polled->identity, last_deadline ? READING_AT_EXIT : READING_AT_PEAK,
		     heap);
	return true;
}

static void *poll_processes(void *data)
{
	struct reader *reader = data;
	for (;;) {
		g_mutex_lock(&reader->lock);
		gint64 due = g_get_monotonic_time() + POLL_MICROSECONDS;
		while (!reader->is_stopping && !reader->wants_all &&
		       g_cond_wait_until(&reader->changed, &reader->lock, due))
			continue;
		bool is_stopping = reader->is_stopping, wants_all = reader->wants_all;
		g_mutex_unlock(&reader->lock);
		if (is_stopping)
			return NULL;
		gint64 last_deadline =
		        wants_all ? g_get_monotonic_time() +
		                            READER_PAUSE_NS / 1000 * (SPARE_PART - 1) / SPARE_PART
		                  : 0;
		find_new_processes(reader);
		for (guint i = reader->polled->len; i--;)
			if (!poll_process(reader, &g_array_index(reader->polled, struct polled, i),
			                  last_deadline))
				g_array_remove_index_fast(reader->polled, i);
		g_mutex_lock(&reader->lock);
		reader->wants_all &= !wants_all;
		g_cond_broadcast(&reader->changed);
		g_mutex_unlock(&reader->lock);
	}
}

void reader_read_now(struct reader *reader)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
	gint64 due = g_get_monotonic_time() + READER_PAUSE_NS / 1000;
	reader->wants_all = true;
	g_cond_broadcast(&reader->changed);
	while (reader->wants_all && g_cond_wait_until(&reader->changed, &reader->lock, due))
		continue;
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
	reader->results = g_ptr_array_new_with_free_func((GDestroyNotify)process_heaps_free);
	reader->seen_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	reader->polled = g_array_new(false, false, sizeof(struct polled));
	return reader;
}

void reader_start(struct reader *reader, struct poller *poller)
{
	reader->poller = poller;
	reader->server = g_thread_new("doorbell", serve_doorbell, reader);
	reader->watcher = g_thread_new("watcher", poll_processes, reader);
}

GPtrArray *reader_stop(struct reader *reader)
{
	pthread_mutex_unlock(presence_of(reader->doorbell));
	g_mutex_lock(&reader->lock);
	__atomic_store_n(&reader->is_stopping, true, __ATOMIC_SEQ_CST);
	g_cond_broadcast(&reader->changed);
	g_mutex_unlock(&reader->lock);
	open_doorbell(reader->doorbell, (uint32_t)g_atomic_int_get(&reader->doorbell->state));
	g_clear_pointer(&reader->server, g_thread_join);
	g_clear_pointer(&reader->watcher, g_thread_join);
	g_autofree char *path = g_build_filename(reader->folder, DOORBELL_NAME, NULL);
	unlink(path);
	munmap(reader->doorbell, sizeof(*reader->doorbell));
	GPtrArray *results = reader->results;
	g_hash_table_unref(reader->seen_names);
	g_array_unref(reader->polled);
	g_mutex_clear(&reader->lock);
	g_cond_clear(&reader->changed);
	g_free(reader->folder);
	g_free(reader);
	return results;
}
