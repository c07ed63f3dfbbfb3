#include "heap/results.h"

#include "heap/heap_copy.h"
#include "heap/reading.h"
#include "process/proc.h"

#define NEAR_PART 50
// Each keeps some words for each of its blocks until the run ends.
#define MAX_KEPT_PROCESSES 64
#define MIN_ACCOUNTED_BYTES (8 << 20)
// RSS that has risen by the first part gets an account if accounts take at most the second part of
// the time. A rise by the third always does.
#define RSS_STEP_PART 20
#define REST_PER_ACCOUNT 20
#define RSS_LEAP_PART 4

struct results {
	GMutex lock;
	GPtrArray *all;  // struct process_heaps
	bool is_summing; // a copy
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

// These four need the lock.

static struct process_heaps *find_copied(struct results *results)
{
	for (guint i = 0; i < results->all->len; i++) {
		struct process_heaps *result = results->all->pdata[i];
		if (result->heaps[READING_AT_PEAK] && result->heaps[READING_AT_PEAK]->copy)
			return result;
	}
	return NULL;
}

static struct process_heaps *find_result(struct results *results, struct agent_identity identity)
{
	for (guint i = 0; i < results->all->len; i++) {
		struct process_heaps *result = results->all->pdata[i];
		if (result->identity.pid == identity.pid &&
		    result->identity.start_unix_ns == identity.start_unix_ns)
			return result;
	}
	return NULL;
}

// NULL if the heap is too small to be among those that are kept.
static struct process_heaps *claim_result(struct results *results, struct agent_identity identity,
                                          uint64_t footprint)
{
	GPtrArray *all = results->all;
	struct process_heaps *result = find_result(results, identity);
	if (result)
		return result;
	guint smallest = 0;
	for (guint i = 1; i < all->len; i++)
		if (worth(all->pdata[i]) < worth(all->pdata[smallest]))
			smallest = i;
	if (all->len == MAX_KEPT_PROCESSES) {
		if (worth(all->pdata[smallest]) >= footprint)
			return NULL;
		g_ptr_array_remove_index_fast(all, smallest);
	}
	result = g_memdup2(&(struct process_heaps){.identity = identity}, sizeof(*result));
	g_ptr_array_add(all, result);
	return result;
}

// Frees the readings that a new one will make needless. One that took longer than a pause has
// seen more than the new one can. An exit that is only as high says too little of the peak, since
// members have been cleared and holders destroyed.
static void make_way(struct process_heaps *result, enum reading_moment moment, uint64_t footprint)
{
	struct heap **peak = &result->heaps[READING_AT_PEAK];
	g_clear_pointer(&result->heaps[READING_AT_EXIT], heap_free);
	if (*peak && (moment == READING_AT_PEAK ||
	              (!(*peak)->outlasted_pause &&
	               footprint - footprint / NEAR_PART > (*peak)->footprint))) {
		if ((*peak)->copy)
			g_atomic_int_set(&(*peak)->copy->is_lost, true);
		g_clear_pointer(peak, heap_free);
	}
}

// A waiting program's account is worth keeping alone. Another may have ended meanwhile.
static bool is_blank(const struct heap *heap)
{
	return !heap->read_footprint && heap->footprint &&
	       !(heap->was_paused && account_rss_bytes(&heap->account));
}

void results_keep(struct results *results, struct agent_identity identity,
                  enum reading_moment moment, struct heap *heap)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->lock);
	struct process_heaps *result = claim_result(results, identity, heap->footprint);
	// A reading beside the program may end after a better one, or after the program.
	bool is_worse =
	        result && !heap->was_paused &&
	        ((result->heaps[READING_AT_EXIT] && result->heaps[READING_AT_EXIT]->was_paused) ||
	         (moment == READING_AT_PEAK && result->heaps[moment] &&
	          result->heaps[moment]->read_footprint >= heap->read_footprint));
	if (!result || is_worse || is_blank(heap)) {
		heap_free(heap);
		return;
	}
	make_way(result, moment, heap->footprint);
	result->heaps[moment] = heap;
}

void results_read_mappings(struct results *results, struct agent_identity identity,
                           const struct agent *agent, bool is_last, gint64 deadline)
{
	struct mapped *mapped = mapped_read(agent, deadline);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->lock);
	struct process_heaps *result =
	        mapped ? claim_result(results, identity, mapped->total.resident_bytes) : NULL;
	if (result)
		mapped_keep(result->mapped, mapped, is_last);
	mapped_unref(mapped);
}

void results_refuse(struct results *results, struct agent_identity identity, const GError *error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->lock);
	struct process_heaps *result = claim_result(results, identity, 0);
	if (result && !result->refusal)
		result->refusal = g_strdup(error->message);
}

struct results *results_new(void)
{
	struct results *results = g_new0(struct results, 1);
	results->all = g_ptr_array_new_with_free_func((GDestroyNotify)process_heaps_free);
	return results;
}

uint64_t results_find_copy(struct results *results, struct agent_identity *identity)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->lock);
	const struct process_heaps *result = find_copied(results);
	if (!result)
		return 0;
	*identity = result->identity;
	return result->heaps[READING_AT_PEAK]->footprint;
}

void results_read_copy(struct results *results)
{
	g_mutex_lock(&results->lock);
	const struct process_heaps *result = find_copied(results);
	g_autoptr(Heap) heap = result ? heap_hold(result->heaps[READING_AT_PEAK]) : NULL;
	results->is_summing = heap;
	g_mutex_unlock(&results->lock);
	if (!heap)
		return;
	heap_read_copy(heap);
	g_mutex_lock(&results->lock);
	g_autoptr(Memory) copy = g_steal_pointer(&heap->copy);
	results->is_summing = false;
	g_mutex_unlock(&results->lock);
}

GPtrArray *results_finish(struct results *results)
{
	results_read_copy(results);
	GPtrArray *all = results->all;
	g_mutex_clear(&results->lock);
	g_free(results);
	return all;
}

uint64_t results_largest_read(struct results *results, struct agent_identity identity)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->lock);
	return largest_read(find_result(results, identity));
}

static struct memory *provide_copy(struct results *results, struct process_heaps *result)
{
	struct heap *peak = result->heaps[READING_AT_PEAK];
	const struct process_heaps *copied = find_copied(results);
	if (copied && copied != result)
		return NULL;
	return peak && peak->copy && !results->is_summing ? g_steal_pointer(&peak->copy)
	                                                  : heap_copy_new();
}

bool results_make_way(struct results *results, struct agent_identity identity,
                      enum reading_moment moment, uint64_t footprint, struct memory **copy)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->lock);
	struct process_heaps *result = claim_result(results, identity, footprint);
	const struct heap *peak = result ? result->heaps[READING_AT_PEAK] : NULL;
	if (!result || (moment == READING_AT_PEAK && peak && peak->outlasted_pause &&
	                peak->footprint + peak->footprint / READING_GROWTH_PART > footprint))
		return false;
	if (moment == READING_AT_PEAK)
		*copy = provide_copy(results, result);
	make_way(result, moment, footprint);
	return true;
}

static bool is_account_due(struct results *results, struct agent_identity identity,
                           uint64_t rss_bytes)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->lock);
	const struct process_heaps *result = find_result(results, identity);
	uint64_t last = result ? result->accounted_bytes : 0;
	bool is_rested = !result || g_get_monotonic_time() >= result->account_due;
	return rss_bytes >= MIN_ACCOUNTED_BYTES &&
	       rss_bytes > last + last / (is_rested ? RSS_STEP_PART : RSS_LEAP_PART);
}

void results_read_account(struct results *results, struct agent_identity identity,
                          const struct agent *agent, struct reading_terms terms)
{
	uint64_t rss_bytes = proc_rss_bytes(agent->pid);
	gint64 start = g_get_monotonic_time();
	struct account account;
	if (!is_account_due(results, identity, rss_bytes) ||
	    !agent_read_account(agent, terms, &account))
		return;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&results->lock);
	struct process_heaps *result = claim_result(results, identity, account_rss_bytes(&account));
	if (!result)
		return;
	result->accounted_bytes = rss_bytes;
	result->account_due = start + (g_get_monotonic_time() - start) * REST_PER_ACCOUNT;
	if (account_rss_bytes(&account) > account_rss_bytes(&result->highest))
		result->highest = account;
}
