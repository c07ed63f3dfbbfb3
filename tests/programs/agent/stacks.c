// Stacks that are hard to follow.
#include "paths.h"

#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

static NOINLINE void with_alloca(size_t bytes, int depth)
{
	KEEP(alloca(bytes));
	if (depth)
		with_alloca(4096 - bytes, depth - 1);
	else
		leak(1);
	KEEP(depth);
}

static NOINLINE void realigned(size_t bytes)
{
	_Alignas(256) char aligned[256];
	KEEP(aligned);
	KEEP(alloca(bytes));
	with_alloca(bytes, 1);
	KEEP(aligned);
}

// The innermost frames often land where they were before, over a different stack.
SCENARIO(shifting_frames)
{
	uint64_t random = 1;
	for (int round = 0; round < 3000; round++) {
		size_t bytes = 16 + next_random(&random) % 8 * 16;
		if (round % 3)
			with_alloca(bytes, round % 3);
		else
			realigned(bytes);
	}
}

static NOINLINE void allocate_down_at(const char *floor)
{
	KEEP(alloca((char *)__builtin_frame_address(0) - floor));
	KEEP(malloc(40));
}

static NOINLINE void small_frame(const char *floor)
{
	allocate_down_at(floor);
	KEEP(floor);
}

static NOINLINE void large_frame(const char *floor)
{
	char untouched[512];
	KEEP(untouched);
	allocate_down_at(floor);
	KEEP(floor);
}

// Both stacks end at one SP, and the large frame keeps the words of the small one's stack.
SCENARIO(only_fp_differs)
{
	const char *floor = (char *)__builtin_frame_address(0) - 4096;
	void (*volatile callers[])(const char *) = {small_frame, large_frame};
	for (int round = 0; round < 1000; round++)
		callers[round % 4 == 3](floor);
}

// A few stacks over and over, then a flood of new ones, then the few again. All have the same
// shape, and differ only in which of two calls each level makes.
SCENARIO(repeating_paths)
{
	uint64_t random = 1;
	for (unsigned round = 0; round < 120000; round++) {
		bool flood = round >= 30000 && round < 40000;
		level16(flood ? round : next_random(&random) % 256 * 257, leak_one);
	}
}

static jmp_buf landing;

static void leak_and_jump(void)
{
	leak(1);
	longjmp(landing, 1);
}

SCENARIO(jumps)
{
	for (volatile unsigned path = 0; path < 1000; path++)
		if (!setjmp(landing))
			level16(path, leak_and_jump);
}

static NOINLINE void descend(int depth)
{
	leak(1);
	if (depth > 1)
		descend(depth - 1);
	KEEP(depth);
}

SCENARIO(recursion)
{
	descend(atoi(arguments[0]));
	KEEP(arguments);
}

static volatile int handled;

static void leak_in_handler(int number)
{
	(void)number;
	leak(1);
	handled++;
}

SCENARIO(signal_stack)
{
	stack_t stack = {.ss_size = 16384};
	stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
	                   -1, 0);
	REQUIRE(sigaltstack(&stack, NULL) == 0);
	for (int round = 0; round < 100; round++) {
		struct sigaction action = {.sa_handler = leak_in_handler,
		                           .sa_flags = round % 2 ? SA_ONSTACK : 0};
		sigaction(SIGUSR1, &action, NULL);
		raise(SIGUSR1);
		leak(1);
	}
}

// A leaf, whose return address is still in a register on arm64.
static NOINLINE void spin_until_handled(int count)
{
	while (handled < count)
		;
}

SCENARIO(interrupted_leaf)
{
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = leak_in_handler}, NULL);
	for (int round = 0; round < 20; round++) {
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 2000}, NULL);
		spin_until_handled(round + 1);
	}
	KEEP(arguments);
}

static void churn_in_handler(int number)
{
	(void)number;
	free(counted(200));
	handled++;
}

// Once glibc's per-thread cache holds both sizes, neither side takes a lock or shares a list.
SCENARIO(signals_while_recording)
{
	churn_in_handler(0);
	churn(1);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = churn_in_handler}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
	long blocks = 1;
	for (; handled < 1000; blocks += 100)
		churn(100);
	signal(SIGALRM, SIG_IGN);
	printf("%ld\n", blocks + handled);
}

static ucontext_t fiber, scheduler;

static void run_fiber(void)
{
	for (unsigned path = 0;; path++) {
		level4(path, leak_one);
		swapcontext(&fiber, &scheduler);
	}
}

static void *resume_fiber(void *unused)
{
	swapcontext(&scheduler, &fiber);
	leak(1);
	return unused;
}

// Each fiber has 8 kB between two guard pages, runs on two threads, and is then unmapped.
SCENARIO(fibers)
{
	size_t page = getpagesize(), bytes = page > 8192 ? page : 8192;
	for (volatile int round = 0; round < 50; round++) {
		char *memory =
		        mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		REQUIRE(mprotect(memory + page, bytes, PROT_READ | PROT_WRITE) == 0);
		getcontext(&fiber);
		fiber.uc_stack =
		        (stack_t){.ss_sp = memory + page, .ss_size = bytes - round % 2 * 512};
		makecontext(&fiber, run_fiber, 0);
		resume_fiber(NULL);
		pthread_join(start_thread(resume_fiber, NULL), NULL);
		resume_fiber(NULL);
		munmap(memory, bytes + 2 * page);
	}
}

static char *fiber_floor;

static void allocate_at_floor(void)
{
	for (int round = 0; round < 200; round++)
		allocate_down_at(fiber_floor);
}

// The second fiber is smaller than the first, and allocates at the same SP.
static void *run_shrinking_fibers(void *memory)
{
	fiber_floor = (char *)memory + 32768;
	for (volatile size_t bytes = 256 << 10; bytes >= 64 << 10; bytes /= 4) {
		REQUIRE(mmap(memory, bytes, PROT_READ | PROT_WRITE,
		             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == memory);
		getcontext(&fiber);
		fiber.uc_stack = (stack_t){.ss_sp = memory, .ss_size = bytes};
		fiber.uc_link = &scheduler;
		makecontext(&fiber, allocate_at_floor, 0);
		swapcontext(&scheduler, &fiber);
		mprotect(memory, bytes, PROT_NONE);
	}
	return NULL;
}

SCENARIO(fibers_below_own_stack)
{
	char *memory =
	        mmap(NULL, 1280 << 10, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, memory + (256 << 10), 1 << 20);
	pthread_t thread;
	REQUIRE(pthread_create(&thread, &attributes, run_shrinking_fibers, memory) == 0);
	pthread_join(thread, NULL);
}

// Calls its first argument with junk in the frame pointer. The table claims that FP is the base.
void call_with_junk(void (*function)(void));
extern const char call_with_junk_end[];
__asm__(".text\n.globl call_with_junk, call_with_junk_end\ncall_with_junk:\n.cfi_startproc\n"
#ifdef __x86_64__
        "push %rbp\n.cfi_def_cfa rbp, 16\nmovabs $0x7fffdead0000, %rbp\ncall *%rdi\npop %rbp\nret\n"
#else
        "stp x29, x30, [sp, -16]!\n.cfi_def_cfa x29, 16\n.cfi_offset x30, -8\nmov x29, "
        "0x7fff00000000\n"
        "blr x0\nldp x29, x30, [sp], 16\nret\n"
#endif
        ".cfi_endproc\ncall_with_junk_end:");

SCENARIO(wrong_table)
{
	for (int round = 0; round < 10; round++)
		call_with_junk(leak_one);
}

SCENARIO(generated_code)
{
	size_t bytes = call_with_junk_end - (const char *)call_with_junk;
	char *code = mmap(NULL, bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
	                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, call_with_junk, bytes);
	__builtin___clear_cache(code, code + bytes);
	for (int round = 0; round < 10; round++)
		((__typeof__(call_with_junk) *)code)(leak_one);
}

SCENARIO_MAIN
