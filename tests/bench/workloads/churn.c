// Usage: churn THREADS own|handoff ALLOCATIONS_PER_THREAD
// Does nothing but allocate and free, under stacks of varying depth. With handoff, each thread
// frees the blocks of its neighbour.
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SLOTS 4096
#define MAX_THREADS 64

struct worker {
	pthread_t thread;
	struct worker *neighbour;
	uint64_t random;
	void *slots[SLOTS];
};

static long allocations;
static pthread_barrier_t barrier;

static __attribute__((noinline)) void *allocate_below(int depth, size_t bytes)
{
	void *block = depth ? allocate_below(depth - 1, bytes) : calloc(1, bytes);
	// Keeps the calls from becoming jumps.
	__asm__ volatile("" : "+r"(block));
	return block;
}

static void *allocate_next(struct worker *worker)
{
	worker->random = worker->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return allocate_below(16 + (worker->random >> 40) % 4, 8 + (worker->random >> 50) % 32 * 4);
}

static void *free_own(void *argument)
{
	struct worker *worker = argument;
	for (long done = 0; done < allocations; done++) {
		void **slot = &worker->slots[(worker->random >> 20) % SLOTS];
		free(*slot);
		*slot = allocate_next(worker);
	}
	return NULL;
}

static void *free_neighbours(void *argument)
{
	struct worker *worker = argument;
	for (long done = 0; done < allocations; done += SLOTS) {
		for (int slot = 0; slot < SLOTS; slot++)
			worker->slots[slot] = allocate_next(worker);
		pthread_barrier_wait(&barrier);
		for (int slot = 0; slot < SLOTS; slot++)
			free(worker->neighbour->slots[slot]);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static struct worker workers[MAX_THREADS];
	int count = argc == 4 ? atoi(argv[1]) : 0;
	if (count < 1 || count > MAX_THREADS)
		return 2;
	void *(*work)(void *) = strcmp(argv[2], "handoff") == 0 ? free_neighbours : free_own;
	allocations = atol(argv[3]);

	pthread_barrier_init(&barrier, NULL, count);
	for (int index = 0; index < count; index++) {
		workers[index].neighbour = &workers[(index + 1) % count];
		workers[index].random = index * 7919 + 1;
		pthread_create(&workers[index].thread, NULL, work, &workers[index]);
	}
	for (int index = 0; index < count; index++)
		pthread_join(workers[index].thread, NULL);
	return 0;
}
