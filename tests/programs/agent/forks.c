// Parents that fork often, with books of what each child should have.
#include "host.h"

#include <malloc.h>
#include <stdbool.h>

#define SLOTS 600
#define THREADS 3

static void say(size_t peak_bytes, size_t exit_bytes)
{
	char line[64];
	REQUIRE(write(1, line, sprintf(line, "%d %zu %zu\n", getpid(), peak_bytes, exit_bytes)) >
	        0);
}

// Each value of the low bits of the path gives another stack.
static NOINLINE void *descend(unsigned path, int depth, size_t bytes);

static NOINLINE void *go_left(unsigned path, int depth, size_t bytes)
{
	return descend(path, depth, bytes);
}

static NOINLINE void *go_right(unsigned path, int depth, size_t bytes)
{
	return descend(path, depth, bytes);
}

static void *descend(unsigned path, int depth, size_t bytes)
{
	return depth ? (path & 1 ? go_left : go_right)(path / 2, depth - 1, bytes) : counted(bytes);
}

static struct {
	void *block;
	size_t bytes;
} slots[SLOTS];
static size_t live_bytes, peak_bytes;

static void change_slots(uint64_t *random, int changes)
{
	while (changes--) {
		unsigned slot = next_random(random) % SLOTS;
		free(slots[slot].block);
		live_bytes -= slots[slot].bytes;
		size_t bytes = next_random(random) % (slot % 50 ? 300 : 100000);
		slots[slot].block = descend(slot, 9, bytes);
		slots[slot].bytes = malloc_usable_size(slots[slot].block) + 8;
		live_bytes += slots[slot].bytes;
		peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
	}
}

static void raise_family(uint64_t random, int children, int generations)
{
	while (children--) {
		change_slots(&random, next_random(&random) % 8);
		uint64_t seed = next_random(&random);
		pid_t child = seed % 8 ? fork() : _Fork();
		if (!child) {
			peak_bytes = live_bytes;
			change_slots(&seed, 1 + seed % 10);
			raise_family(seed, generations && seed % 4 == 0 ? 3 : 0, generations - 1);
			_exit(0);
		}
		change_slots(&random, next_random(&random) % 3);
		REQUIRE(wait_for(child) == 0);
	}
	say(peak_bytes, live_bytes);
}

// Every process prints its pid, and its footprint at its peak and at its end.
SCENARIO(random_family)
{
	uint64_t random = atoi(arguments[0]);
	change_slots(&random, 2 * SLOTS);
	raise_family(random, 20, 2);
}

static void *shared_slots[THREADS][SLOTS];
static volatile bool finished;

static void *keep_changing(void *row)
{
	void **own = row;
	for (uint64_t random = (uintptr_t)row; !finished;) {
		unsigned slot = next_random(&random) % SLOTS;
		void *old = __atomic_exchange_n(&own[slot], NULL, __ATOMIC_SEQ_CST);
		free(old);
		if (next_random(&random) % 2)
			own[slot] = descend(slot, 5, slot % 50 ? 40 : 70000);
	}
	return NULL;
}

// Each child frees all that it can reach, which leaves at most a block for each thread.
SCENARIO(among_threads)
{
	pthread_t threads[THREADS];
	for (int index = 0; index < THREADS; index++)
		threads[index] = start_thread(keep_changing, shared_slots[index]);
	for (int children = 40; children--;) {
		usleep(500);
		pid_t child = fork();
		if (!child) {
			size_t blocks = 0;
			for (int index = 0; index < THREADS * SLOTS; index++) {
				void *block = shared_slots[index / SLOTS][index % SLOTS];
				blocks += block != NULL;
				free(block);
			}
			free(malloc(1));
			say(blocks, 0);
			_exit(0);
		}
		REQUIRE(wait_for(child) == 0);
	}
	finished = true;
	for (int index = 0; index < THREADS; index++)
		pthread_join(threads[index], NULL);
}

// A parent with a block at each of 2^DEPTH stacks. Each child frees one, and allocates another.
SCENARIO(many_stacks)
{
	int depth = atoi(arguments[0]);
	void *last = NULL;
	for (unsigned path = 0; path < 1U << depth; path++)
		last = descend(path, depth, 40);
	for (int children = atoi(arguments[1]); children--;) {
		churn(1);
		pid_t child = fork();
		if (!child) {
			free(last);
			counted(1000);
			say(0, 0);
			_exit(0);
		}
		REQUIRE(wait_for(child) == 0);
	}
}

SCENARIO_MAIN
