// Every entry point, and the calls that fail or ask for nothing.
#include "common/raw_format.h"
#include "host.h"

#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/mman.h>

static volatile size_t too_much = SIZE_MAX / 2;

SCENARIO(entry_points)
{
	void *aligned = NULL;
	REQUIRE(posix_memalign(&aligned, 64, 1) == 0);
	void *blocks[] = {
	        aligned,
	        malloc(2),
	        calloc(2, 2),
	        realloc(NULL, 8),
	        reallocarray(NULL, 4, 4),
	        memalign(32, 32),
	        aligned_alloc(64, 64),
	        valloc(128),
	};
	blocks[1] = realloc(blocks[1], 256);
	blocks[2] = reallocarray(blocks[2], 2, 256);
	for (size_t index = 0; index < COUNT_OF(blocks); index++)
		free(blocks[index]);
}

SCENARIO(whole_pages)
{
	KEEP(pvalloc(100));
}

SCENARIO(failures)
{
	char *block = malloc(96);
	void *untouched = block;
	errno = 0;
	REQUIRE(!malloc(too_much) && !calloc(too_much, 4) && errno == ENOMEM);
	REQUIRE(posix_memalign(&untouched, 3, 8) == EINVAL && untouched == block);
	KEEP(untouched);
	REQUIRE(!realloc(untouched, too_much));
	KEEP(block);
	void *volatile again = block;
	REQUIRE(!reallocarray(again, too_much, 4));
	free(NULL);
}

SCENARIO(nothing)
{
	// NOLINTBEGIN(clang-analyzer-optin.portability.UnixAPI)
	KEEP(malloc(0));
	KEEP(calloc(0, 8));
	REQUIRE(!realloc(malloc(24), 0));
	// NOLINTEND(clang-analyzer-optin.portability.UnixAPI)
}

SCENARIO(many_sizes)
{
	void *kept = NULL;
	for (size_t bytes = 1; bytes <= 200000; bytes++) {
		free(kept);
		kept = counted(bytes);
	}
}

SCENARIO(huge)
{
	free(counted((size_t)5 << 30));
}

static void *free_all(void *blocks)
{
	for (void **block = blocks; *block; block++)
		free(realloc(*block, 4000));
	return NULL;
}

SCENARIO(other_threads_free)
{
	static void *blocks[4][1001];
	for (int round = 0; round < 25; round++) {
		pthread_t threads[4];
		for (int thread = 0; thread < 4; thread++) {
			for (int index = 0; index < 1000; index++)
				blocks[thread][index] = counted(40);
			threads[thread] = start_thread(free_all, blocks[thread]);
		}
		for (int thread = 0; thread < 4; thread++)
			pthread_join(threads[thread], NULL);
	}
}

static void *leak_three(void *unused)
{
	leak(3);
	return unused;
}

SCENARIO(short_threads)
{
	for (int thread = 0; thread < 3000; thread++)
		pthread_join(start_thread(leak_three, NULL), NULL);
}

static pthread_barrier_t turn;
static volatile bool finished;

static void *churn_until_finished(void *unused)
{
	while (!finished)
		free(counted(40000));
	return unused;
}

static void *hold_in_turn(void *is_second)
{
	for (int round = 0; round < 600; round++) {
		if (round % 2 == (is_second != NULL)) {
			void *block = counted(100 << 20);
			usleep(100);
			free(block);
		}
		pthread_barrier_wait(&turn);
	}
	return NULL;
}

// Two threads hold 100 MiB in turn, never together. A third is stopped anywhere in its counting.
SCENARIO(blocks_in_turn)
{
	cpu_set_t one = {0};
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof one, &one);
	pthread_barrier_init(&turn, NULL, 2);
	pthread_t second = start_thread(hold_in_turn, &turn);
	churn(30000);
	pthread_t third = start_thread(churn_until_finished, NULL);
	hold_in_turn(NULL);
	finished = true;
	pthread_join(second, NULL);
	pthread_join(third, NULL);
	free(counted(150 << 20));
}

#define CONTENDERS 3

static void *contend(void *blocks)
{
	for (int round = 0; round < 300; round++) {
		leak(1);
		pthread_barrier_wait(&turn);
	}
	churn(600000);
	pthread_barrier_wait(&turn);
	for (int index = 0; index < 10000; index++)
		((void **)blocks)[index] = counted(1000);
	pthread_barrier_wait(&turn);
	for (int index = 0; index < 10000; index++)
		free(((void **)blocks)[index]);
	return NULL;
}

// Once they publish in batches, the threads each hold 10 MB at the same moment.
SCENARIO(contended_peak)
{
	static void *blocks[CONTENDERS][10000];
	pthread_t threads[CONTENDERS];
	pthread_barrier_init(&turn, NULL, CONTENDERS);
	for (int index = 0; index < CONTENDERS; index++)
		threads[index] = start_thread(contend, blocks[index]);
	for (int index = 0; index < CONTENDERS; index++)
		pthread_join(threads[index], NULL);
}

// Changes the process's own capture as if each bucket had seen that many more short-lived blocks.
static void wind_counters(uint32_t blocks)
{
	int file = open(getenv("HEAPSLACK_OUTPUT") ?: "", O_RDWR);
	char *memory = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	REQUIRE(memory != MAP_FAILED);
	uint64_t used_bytes = ((struct raw_header *)memory)->used_bytes;
	for (size_t start = RAW_HEADER_BYTES; start < used_bytes; start += RAW_CHUNK_BYTES) {
		struct raw_chunk *chunk = (void *)(memory + start);
		struct raw_bucket *bucket = (void *)(chunk + 1);
		for (; chunk->kind == RAW_CHUNK_BUCKETS &&
		       (char *)bucket < (char *)chunk + chunk->used_bytes;
		     bucket++) {
			if (!(bucket->key.traits & RAW_TRAIT_CARRY)) {
				bucket->allocated += blocks;
				bucket->short_lived += blocks;
			}
		}
	}
}

// Three times, the counters are wound to just below 2^32 and pass it.
SCENARIO(counters_wrap)
{
	for (int round = 0; round < 4; round++) {
		churn(10);
		if (round < 3)
			wind_counters(round ? UINT32_MAX - 9 : UINT32_MAX - 14);
	}
}

SCENARIO(ten_million)
{
	for (int round = 0; round < 10; round++) {
		leak(10000);
		churn(990000);
	}
}

SCENARIO_MAIN
