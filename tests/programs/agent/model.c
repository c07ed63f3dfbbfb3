// Usage: model SEED turns|lead|race
// Threads allocate, resize and free each other's blocks at random, and keep their own books. With
// turns they go one at a time, which defines the peak. With lead, one is long busy alone before
// that. Prints the books as JSON.
#include "host.h"

#include <malloc.h>
#include <stdbool.h>

#define THREADS 4
#define SLOTS 512
#define STEPS 10000
#define LEAD_BLOCKS 30000

enum {
	BY_MALLOC,
	BY_CALLOC,
	BY_REALLOC,
	BY_MEMALIGN,
	SITES
};

struct books {
	long blocks[SITES], requested[SITES], usable[SITES];
	long footprint;
};

static struct slot {
	pthread_mutex_t lock;
	void *block;
	int site;
	size_t requested;
} slots[SLOTS];

static struct books live, peak, total;
static pthread_mutex_t turn;
static pthread_barrier_t barrier;
static bool take_turns, has_headers, lead_is_open;

static NOINLINE void *site0(size_t bytes)
{
	return malloc(bytes);
}
static NOINLINE void *site1(size_t bytes)
{
	return calloc(bytes, 1);
}
static NOINLINE void *site2(void *block, size_t bytes)
{
	return realloc(block, bytes);
}
static NOINLINE void *site3(size_t bytes)
{
	return memalign(64, bytes);
}

static void enter(struct books *books, const struct slot *slot, long sign)
{
	long usable = (long)malloc_usable_size(slot->block);
	__atomic_add_fetch(&books->blocks[slot->site], sign, __ATOMIC_RELAXED);
	__atomic_add_fetch(&books->requested[slot->site], sign * (long)slot->requested,
	                   __ATOMIC_RELAXED);
	__atomic_add_fetch(&books->usable[slot->site], sign * usable, __ATOMIC_RELAXED);
	__atomic_add_fetch(&books->footprint, sign * (has_headers ? usable / 16 * 16 + 16 : usable),
	                   __ATOMIC_RELAXED);
}

static void step(struct slot *slot, uint64_t *random)
{
	static const size_t limits[] = {64, 64, 64, 600, 600, 5000, 5000, 200000};
	int site = (int)(next_random(random) % (SITES + 1));
	size_t bytes = 1 + next_random(random) % limits[next_random(random) % COUNT_OF(limits)];
	if (slot->block)
		enter(&live, slot, -1);
	if (site != BY_REALLOC)
		free(slot->block);
	slot->block = site == BY_MALLOC     ? site0(bytes)
	              : site == BY_CALLOC   ? site1(bytes)
	              : site == BY_REALLOC  ? site2(slot->block, bytes)
	              : site == BY_MEMALIGN ? site3(bytes)
	                                    : NULL;
	slot->site = site;
	slot->requested = bytes;
	if (slot->block) {
		enter(&live, slot, 1);
		enter(&total, slot, 1);
	}
	if (take_turns && live.footprint > peak.footprint)
		peak = live;
}

static void *work(void *seed)
{
	uint64_t random = (uintptr_t)seed;
	pthread_barrier_wait(&barrier);
	// Small blocks, so that the peak comes later.
	if (__atomic_exchange_n(&lead_is_open, false, __ATOMIC_RELAXED))
		churn(LEAD_BLOCKS);
	pthread_barrier_wait(&barrier);
	for (int done = 0; done < STEPS; done++) {
		struct slot *slot = &slots[next_random(&random) % SLOTS];
		pthread_mutex_t *lock = take_turns ? &turn : &slot->lock;
		pthread_mutex_lock(lock);
		step(slot, &random);
		pthread_mutex_unlock(lock);
		if (done % 50 == 0)
			sched_yield();
	}
	pthread_barrier_wait(&barrier);
	return NULL;
}

static void print(const char *view, const struct books *books, const char *end)
{
	printf("\"%s\":[", view);
	for (int site = 0; site < SITES; site++)
		printf("[%ld,%ld,%ld]%s", books->blocks[site], books->requested[site],
		       books->usable[site], site + 1 < SITES ? "," : "]");
	fputs(end, stdout);
}

int main(int count, char **arguments)
{
	REQUIRE(count == 3);
	setvbuf(stdout, NULL, _IONBF, 0);
	take_turns = strcmp(arguments[2], "race") != 0;
	lead_is_open = strcmp(arguments[2], "lead") == 0;
	has_headers = malloc_usable_size(counted(24)) == 24;
	pthread_barrier_init(&barrier, NULL, THREADS);
	pthread_t threads[THREADS];
	for (long index = 0; index < THREADS; index++)
		threads[index] = start_thread(work, (void *)(atol(arguments[1]) * THREADS + index));
	for (int index = 0; index < THREADS; index++)
		pthread_join(threads[index], NULL);
	fputs("{", stdout);
	print("peak", &peak, ",");
	print("exit", &live, ",");
	print("total", &total, "}\n");
	return 0;
}
