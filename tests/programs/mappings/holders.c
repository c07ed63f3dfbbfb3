// Holds blocks from memory that looks like an allocator's, and leaks 1,000 blocks of 48 bytes whose
// holders were freed.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ARENA_BYTES (64L << 20)

static void **map(long bytes)
{
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static __attribute__((noinline)) void hold(void)
{
	*(void **)sbrk(4096) = malloc(100);
	char *wide = (char *)map(2 * ARENA_BYTES);
	char *aligned = wide + ARENA_BYTES - (uintptr_t)wide % ARENA_BYTES;
	munmap(wide, aligned - wide);
	mprotect(aligned + ARENA_BYTES / 2, ARENA_BYTES / 2, PROT_NONE);
	*(void **)aligned = malloc(200);
	void **sealed = map(4096);
	*sealed = malloc(300);
	mprotect(sealed, 4096, PROT_READ);
}

static __attribute__((noinline)) void leak(void)
{
	void *volatile *holder = calloc(8000, sizeof(void *));
	for (int i = 0; i < 1000; i++)
		holder[2000 + i] = calloc(1, 48);
	free((void *)holder);
}

static __attribute__((noinline)) void wipe_stack(void)
{
	char bytes[65536];
	explicit_bzero(bytes, sizeof(bytes));
}

int main(void)
{
	hold();
	leak();
	wipe_stack();
	return 0;
}
