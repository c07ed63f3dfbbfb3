// Uses every part of glibc's heap, and writes the number and usable bytes of its own live blocks.
// Usage: arenas FILE [sbrk | wall | damage | churn | grow]
#include "ready.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define GROWN_BLOCKS 10000000

#ifdef SMALL
enum {
	THREADS = 1,
	BLOCKS = 300,
	LARGE_BLOCKS = 1,
	MAPPED_BYTES = 1 << 17
};
#else
enum {
	THREADS = 4,
	BLOCKS = 20000,
	LARGE_BLOCKS = 700,
	MAPPED_BYTES = 1 << 20
};
#endif

static void *kept[THREADS + 1][BLOCKS];
static void *large[LARGE_BLOCKS], *mapped[3];
static pthread_barrier_t filled;
static int churns;

static size_t size_of(unsigned *seed)
{
	return 1 + rand_r(seed) % (rand_r(seed) % 8 ? 120 : 2000);
}

// What is freed goes to the thread cache, the fast bins and the other bins.
static void fill(void **blocks, unsigned seed)
{
	for (int i = 0; i < BLOCKS; i++) {
		size_t size = size_of(&seed);
		blocks[i] = memset(malloc(size), 0xa5, size);
	}
	for (int i = 0; i < BLOCKS; i++) {
		if (rand_r(&seed) % 3 == 0) {
			free(blocks[i]);
			blocks[i] = NULL;
		}
	}
}

static void *work(void *blocks)
{
	unsigned seed = (void **)blocks - kept[0];
	// More than one segment of an arena holds.
	for (int i = 0; blocks == kept[1] && i < LARGE_BLOCKS; i++)
		large[i] = malloc(100000);
	fill(blocks, seed);
	pthread_barrier_wait(&filled);
	while (churns) {
		void **slot = (void **)blocks + rand_r(&seed) % BLOCKS;
		if (*slot) {
			free(*slot);
			*slot = malloc(size_of(&seed));
		}
	}
	pause();
	return NULL;
}

static void count(void **blocks, size_t slots, size_t *number, size_t *bytes)
{
	for (size_t i = 0; i < slots; i++) {
		*number += blocks[i] != NULL;
		*bytes += malloc_usable_size(blocks[i]);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	churns = !strcmp(mode, "churn");
	pthread_barrier_init(&filled, NULL, THREADS + 1);
	pthread_t thread;
	for (int i = 1; i <= THREADS; i++)
		pthread_create(&thread, NULL, work, kept[i]);
	if (!strcmp(mode, "sbrk"))
		memset(sbrk(10000), 0x55, 10000);
	// brk cannot pass it.
	if (!strcmp(mode, "wall") &&
	    mmap((char *)sbrk(0) + 65536, 4096, PROT_READ,
	         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
		return 1;
	mapped[0] = malloc(MAPPED_BYTES);
	mapped[1] = aligned_alloc(64, 3 * (size_t)MAPPED_BYTES);
	mapped[2] = aligned_alloc(1 << 16, MAPPED_BYTES);
	fill(kept[0], 1);
	pthread_barrier_wait(&filled);
	size_t number = 0, bytes = 0;
	for (int i = 0; i <= THREADS && !churns; i++)
		count(kept[i], BLOCKS, &number, &bytes);
	count(large, LARGE_BLOCKS, &number, &bytes);
	count(mapped, 3, &number, &bytes);
	char line[64];
	int length = snprintf(line, sizeof(line), "%zu %zu\n", number, bytes);
	if (write(creat(argv[1], 0600), line, length) != length)
		return 1;
	if (!strcmp(mode, "damage"))
		memset((char *)large[0] + malloc_usable_size(large[0]), 'x', 8);
	if (strcmp(mode, "grow") != 0)
		wait_to_be_read();
	say_ready();
	// Slowly enough to last, and too fast for the top chunk to stay between two reads.
	for (long i = 0; i < GROWN_BLOCKS; i++) {
		large[0] = malloc(1);
		for (volatile int spin = 0; spin < 100; spin++)
			continue;
	}
	wait_to_be_read();
}
