// Leaks 100 nodes in a ring, 10 blocks whose holder was freed, and 5 of a thread that has ended.
// Everything else is held in some way that a careless search would miss.
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct node {
	struct node *next;
	char text[16];
};

static char *volatile interior;
static __thread void *volatile thread_local_block;
static sem_t ready;

static __attribute__((noinline)) void leak_children(void)
{
	void *volatile *holder = calloc(20, sizeof(void *));
	for (int i = 10; i < 20; i++)
		holder[i] = calloc(1, 200);
	free((void *)holder);
}

// The last node ends where glibc's next chunk begins.
static __attribute__((noinline)) void leak_ring(void)
{
	struct node *volatile first = calloc(1, sizeof(*first)), *last = first;
	for (int i = 1; i < 100; i++)
		last = last->next = calloc(1, sizeof(*last));
	last->next = first;
}

static void *leak_in_thread(void *unused)
{
	void *volatile blocks[5];
	for (int i = 0; i < 5; i++)
		blocks[i] = calloc(1, 300);
	return blocks[0] ? unused : NULL; // NOLINT: the leak is meant
}

static void *hold_in_thread(void *unused)
{
	void *volatile block = calloc(1, 400);
	thread_local_block = calloc(1, 500);
	sem_post(&ready);
	pause();
	free(block);
	return unused;
}

static __attribute__((noinline)) void wipe_stack(void)
{
	char bytes[65536];
	explicit_bzero(bytes, sizeof(bytes));
}

int main(void)
{
	pthread_t thread;
	sem_init(&ready, 0, 0);
	pthread_create(&thread, NULL, hold_in_thread, NULL);
	sem_wait(&ready);
	pthread_create(&thread, NULL, leak_in_thread, NULL);
	pthread_join(thread, NULL);
	interior = calloc(1, 600);
	interior += 300;
	thread_local_block = calloc(1, 700);
	leak_children();
	leak_ring();
	wipe_stack();
	usleep(50000);
	return 0;
}
