// Heaps whose peak a sampled capture has to find.
#include "host.h"

#define STEADY_BLOCKS 20000

void *__libc_malloc(size_t bytes);

static void *blocks[STEADY_BLOCKS];

static void replace_all(int rounds)
{
	for (int index = 0; index < rounds * STEADY_BLOCKS; index++) {
		free(blocks[index % STEADY_BLOCKS]);
		blocks[index % STEADY_BLOCKS] = counted(100);
	}
}

// Each of that many children, which draw their own samples, keeps 2 MB live for a long time.
SCENARIO(steady)
{
	for (int child = atoi(arguments[0]); child--;) {
		pid_t pid = fork();
		if (!pid) {
			replace_all(20);
			_exit(0);
		}
		REQUIRE(wait_for(pid) == 0);
	}
}

static NOINLINE void *burst(void *unused)
{
	static void *extra[STEADY_BLOCKS / 4];
	for (size_t index = 0; index < COUNT_OF(extra); index++)
		extra[index] = counted(100);
	for (size_t index = 0; index < COUNT_OF(extra); index++)
		free(extra[index]);
	return unused;
}

// Calls that one hook passes to another.
static void resize_often(void)
{
	void *block = NULL;
	for (int round = 0; round < 50000; round++)
		block = reallocarray(block, 1 + round % 7, 100);
	free(block);
}

// For a moment the heap is a quarter larger.
SCENARIO(spike)
{
	replace_all(20);
	resize_often();
	pthread_join(start_thread(burst, NULL), NULL);
	resize_often();
	replace_all(20);
}

SCENARIO(frees_unseen_blocks)
{
	for (int round = 0; round < 100000; round++)
		free(__libc_malloc(1000));
	replace_all(1);
	for (int index = 0; index < STEADY_BLOCKS; index++)
		free(blocks[index]);
}

SCENARIO_MAIN
