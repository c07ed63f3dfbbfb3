// Usage: roots PLACE [wait]. Holds a list by one pointer in that place, and leaks nothing.
// In the places called dead_*, that pointer is stale.
#include "../snapshot/ready.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define STACK_BYTES (256 << 10)
#define ARENA_BYTES (64UL << 20)
#define READ_WRITE (PROT_READ | PROT_WRITE)

struct node {
	struct node *next;
	long value;
};

struct data_and_stack {
	char other_data[16384];
	struct node *volatile first;
	char stack[STACK_BYTES];
};

static __attribute__((noinline)) struct node *make_list(void)
{
	struct node *first = NULL;
	for (int i = 0; i < 10000; i++) {
		struct node *node = malloc(sizeof(*node));
		*node = (struct node){first, random()};
		first = node;
	}
	return first;
}

static __attribute__((noinline)) void wipe_stack(void)
{
	char bytes[65536];
	explicit_bzero(bytes, sizeof(bytes));
}

// No call, which would leave registers on the stack.
static _Atomic int has_started;

static void *idle(void *unused)
{
	has_started = 1;
	pause();
	return unused;
}

static void *hold_in_register(void *is_busy)
{
	struct node *first = make_list();
	wipe_stack();
	has_started = 1;
	for (;;) {
		if (!is_busy)
			pause();
		__asm__ volatile("" : "+r"(first));
	}
	return NULL;
}

// A register may still lead to the last list.
static __attribute__((noinline)) void hold_deep(void)
{
	struct node *volatile lists[1024];
	for (int i = 0; i < 4; i++)
		lists[i] = make_list();
	(void)lists; // NOLINT: the leak is meant
}

static void *leak(void *unused)
{
	hold_deep();
	char bytes[4096];
	explicit_bzero(bytes, sizeof(bytes));
	return idle(unused);
}

static void start_thread(void *(*run)(void *), void *argument, char *stack)
{
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setguardsize(&attributes, 0);
	if (stack)
		pthread_attr_setstack(&attributes, stack, STACK_BYTES);
	pthread_create(&thread, &attributes, run, argument);
	while (!has_started)
		usleep(1000);
}

static void hold_below_stack(struct data_and_stack *both)
{
	both->first = make_list();
	start_thread(idle, NULL, both->stack);
}

static void *map(size_t bytes, int access)
{
	return mmap(NULL, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static ucontext_t fibers[2];

static void hold_in_fiber(void)
{
	struct node *volatile first = make_list();
	swapcontext(&fibers[0], &fibers[1]);
	(void)first; // NOLINT: it never goes on
}

// The upper of two stacks above one guard runs, and the lower has the list.
static void run_fibers(void)
{
	char *slab = map(3 * STACK_BYTES, READ_WRITE);
	mprotect(slab, STACK_BYTES, PROT_NONE);
	for (int i = 0; i < 2; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = (stack_t){slab + (i + 1) * STACK_BYTES, 0, STACK_BYTES};
		makecontext(&fibers[i], i ? wait_to_be_read : hold_in_fiber, 0);
	}
	setcontext(&fibers[0]);
}

static __attribute__((noinline)) void hold(const char *place)
{
	static struct data_and_stack both;
	struct node *volatile *words = NULL;
	if (!strcmp(place, "below_static_stack")) {
		hold_below_stack(&both);
	} else if (!strcmp(place, "below_mapped_stack")) {
		hold_below_stack(map(sizeof(both), READ_WRITE));
	} else if (!strcmp(place, "fiber")) {
		run_fibers();
	} else if (!strcmp(place, "dead_unguarded") || !strcmp(place, "dead_static")) {
		start_thread(leak, NULL, strcmp(place, "dead_static") ? NULL : both.stack);
	} else if (!strcmp(place, "read_only")) {
		map(1UL << 40, PROT_READ); // too large to search
		*(words = map(getpagesize(), READ_WRITE)) = make_list();
		mprotect((void *)words, getpagesize(), PROT_READ);
	} else if (!strcmp(place, "memfd")) {
		int descriptor = memfd_create("ring", 0);
		if (ftruncate(descriptor, getpagesize()))
			abort();
		words = mmap(NULL, getpagesize(), READ_WRITE, MAP_SHARED, descriptor, 0);
		*words = make_list();
	} else if (!strcmp(place, "like_arena")) {
		words = (void *)(((size_t)map(3 * ARENA_BYTES, PROT_NONE) + ARENA_BYTES) &
		                 -ARENA_BYTES);
		mprotect((void *)words, 1 << 20, READ_WRITE);
		words[9] = make_list();
	} else if (!strcmp(place, "sbrk_before") || !strcmp(place, "sbrk_between")) {
		both.first = strcmp(place, "sbrk_before") ? make_list() : NULL;
		words = sbrk(8192);
		words[600] = make_list();
	} else if (!strcmp(place, "sbrk_after")) {
		struct node *first = make_list();
		words = sbrk(8192);
		words[600] = first;
	} else {
		start_thread(hold_in_register, strcmp(place, "register") ? &both : NULL, NULL);
	}
}

int main(int count, char **words)
{
	alarm(120);
	hold(words[1]);
	wipe_stack();
	if (count > 2)
		wait_to_be_read();
	return 0;
}
