// Maps memory in the way that its argument names.
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB (1L << 20)
#define PAGE sysconf(_SC_PAGESIZE)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)
#define SITE(name, access, flags) \
	static char *name(void *at, long bytes) \
	{ \
		char *start = mmap(at, bytes, access, flags, -1, 0); \
		assert(start != MAP_FAILED); \
		madvise(start, bytes, MADV_NOHUGEPAGE); \
		return start; \
	}

SITE(arena, READ_WRITE, PRIVATE)
SITE(scratch, READ_WRITE, PRIVATE)
SITE(reserve, PROT_NONE, PRIVATE | MAP_NORESERVE)
SITE(commit, READ_WRITE, PRIVATE | MAP_FIXED)
SITE(in_handler, READ_WRITE, PRIVATE)

static char *touched(char *start, long bytes)
{
	return memset(start, 1, bytes);
}

static char *grow(char *start, long bytes, long new_bytes)
{
	return mremap(start, bytes, new_bytes, MREMAP_MAYMOVE);
}

static char *large_file_offsets(void)
{
	return mmap64(NULL, MIB, READ_WRITE, PRIVATE, -1, 0);
}

static char *by_number(void)
{
	return (char *)syscall(SYS_mmap, NULL, MIB, READ_WRITE, PRIVATE, -1, 0);
}

static void move_break(void)
{
	char *start = sbrk(0);
	for (int i = 0; i < 2048; i++)
		touched(sbrk(512), 512);
	sbrk(MIB);
	assert(brk(start + MIB) == 0);
}

static void kinds(void)
{
	free(touched(malloc(4 * MIB), 4 * MIB));
	char *holed = touched(arena(NULL, 16 * MIB), 8 * MIB);
	munmap(holed + MIB, 2 * MIB);
	touched(commit(reserve(NULL, 1024 * MIB) + MIB, 4 * MIB), 3 * MIB);
	grow(touched(scratch(NULL, 2 * MIB), 2 * MIB), 2 * MIB, 6 * MIB);
	touched(large_file_offsets(), MIB / 2);
	touched(by_number(), MIB / 4);
	move_break();
	munmap(touched(scratch(NULL, 20 * MIB), 10 * MIB), 20 * MIB);
	errno = EDOM;
	assert(munmap(arena(NULL, MIB), MIB) == 0 && errno == EDOM);
	assert(munmap(holed + 1, MIB) == -1 && errno == EINVAL);
	assert(mmap(NULL, 0, READ_WRITE, PRIVATE, -1, 0) == MAP_FAILED && errno == EINVAL);
}

// Prints how many pages each site should have.
static void shuffle(void)
{
	enum {
		PAGES = 2048
	};
	static char owners[PAGES];
	char *start = reserve(NULL, PAGES * PAGE);
	memset(owners, 'r', PAGES);
	srandom(1);
	for (int i = 0; i < 3000; i++) {
		long count = 1 + random() % (i % 50 ? 4 : 100), first = random() % (PAGES - count);
		if (i % 3 || memchr(owners + first, 0, count)) {
			commit(start + first * PAGE, count * PAGE);
			memset(owners + first, 'c', count);
		} else {
			munmap(start + first * PAGE, count * PAGE);
			memset(owners + first, 0, count);
		}
	}
	long bytes[128] = {0};
	for (int i = 0; i < PAGES; i++)
		bytes[(int)owners[i]] += PAGE;
	printf("%ld %ld\n", bytes['c'], bytes['r']);
}

static void many(void)
{
	for (int i = 0; i < 100000; i++)
		arena(NULL, PAGE);
	for (int i = 0; i < 100000; i++)
		munmap(scratch(NULL, (1 + i % 5000) * PAGE), (1 + i % 5000) * PAGE);
}

// Enough of them to make the agent's tables grow.
static void refill(void)
{
	for (int i = 0; i < 12000; i++) {
		char *hole = reserve(NULL, 4 * MIB + 2 * PAGE) + PAGE;
		munmap(hole, 4 * MIB);
		for (char *part = hole; part < hole + 4 * MIB; part += MIB)
			assert(mmap(part, MIB, PROT_NONE,
			            PRIVATE | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == part);
	}
}

static void on_timer(int signal)
{
	(void)signal;
	munmap(in_handler(NULL, MIB), MIB);
}

static void *churn(void *unused)
{
	for (int i = 0; i < 3000; i++) {
		munmap(scratch(NULL, MIB), MIB);
		free(malloc(i * 4000L));
		if (i % 100 == 0)
			arena(NULL, MIB);
	}
	return unused;
}

static void contend(void)
{
	sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART},
	          NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
	pthread_t threads[4];
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, churn, NULL);
	for (int i = 0, status; i < 20; i++) {
		if (fork() == 0)
			_exit(munmap(scratch(NULL, MIB), MIB));
		assert(wait(&status) > 0 && status == 0);
	}
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static void forks(void)
{
	char *start = touched(arena(NULL, 8 * MIB), 8 * MIB);
	if (fork() == 0) {
		munmap(start, 2 * MIB);
		touched(scratch(NULL, 16 * MIB), 16 * MIB);
		printf("%d\n", getpid());
		return;
	}
	wait(NULL);
}

static void serve(void)
{
	touched(arena(NULL, 8 * MIB), 2 * MIB);
	printf("%d\n", getpid());
	fflush(stdout);
	getchar();
}

int main(int count, char **arguments)
{
	const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {{"kinds", kinds}, {"shuffle", shuffle}, {"many", many},    {"contend", contend},
	            {"forks", forks}, {"serve", serve},     {"refill", refill}};
	for (size_t i = 0; count > 1 && i < sizeof ways / sizeof *ways; i++)
		if (strcmp(arguments[1], ways[i].name) == 0)
			ways[i].run();
	return 0;
}
