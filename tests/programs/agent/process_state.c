// What a program can see of its own process, and the ways in which it ends.
#include "paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

static int count_entries(const char *path)
{
	int count = 0;
	DIR *folder = opendir(path);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static void keep_errno(void)
{
	errno = EDOM;
	free(counted(40));
	REQUIRE(errno == EDOM);
}

SCENARIO(surroundings)
{
	sigset_t mask;
	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	for (unsigned path = 0; path < 20000; path++)
		level16(path, keep_errno);
	sigprocmask(SIG_BLOCK, NULL, &mask);
	for (int number = 1; number < SIGRTMIN - 2; number++) {
		struct sigaction action;
		sigaction(number, NULL, &action);
		printf("%d%d ", sigismember(&mask, number), action.sa_handler == SIG_DFL);
	}
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	printf("\nthreads %d, descriptors %d of %ld, next %d, flags %d\n",
	       count_entries("/proc/self/task"), count_entries("/proc/self/fd"),
	       (long)limit.rlim_cur, dup(0), fetestexcept(FE_ALL_EXCEPT));
}

SCENARIO(takes_all_descriptors)
{
	closefrom(3);
	int file = open("own-file", O_RDWR | O_CREAT | O_TRUNC, 0600);
	for (int number = 4; number < 200; number++)
		dup2(file, number);
	leak_along_paths(20000);
	printf("%ld\n", (long)lseek(file, 0, SEEK_END));
}

// Root gives up its rights; others put the capture's name out of reach.
SCENARIO(loses_the_name)
{
	REQUIRE(chdir("/") == 0);
	if (geteuid() == 0)
		REQUIRE(chroot("/usr") == 0 && setuid(65534) == 0);
	else
		REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
	leak_along_paths(20000);
}

SCENARIO(grows)
{
	leak_along_paths(atoi(arguments[0]));
	void *block = NULL;
	for (size_t bytes = 1000; bytes < 20000000; bytes *= 2)
		REQUIRE((block = realloc(block, bytes)));
	if (fork() == 0) {
		free(block);
		exit(0);
	}
	int status = -1;
	wait(&status);
	printf("done %d\n", status);
}

// The room is enough for the program, but not for the agent too.
SCENARIO(limits_address_space)
{
	unsigned long pages = 0;
	REQUIRE(fscanf(fopen("/proc/self/statm", "r"), "%lu", &pages) == 1);
	rlim_t limit = pages * getpagesize() + atol(arguments[0]);
	REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
	leak_along_paths(65000);
	REQUIRE(malloc(100000));
}

static long status_kb(const char *name)
{
	char text[4096] = "";
	int file = open("/proc/self/status", O_RDONLY);
	REQUIRE(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
	return atol(strstr(text, name) + strlen(name));
}

// Locks all, without the privilege that lifts the limit, and then fills most of the limit.
SCENARIO(locks_memory)
{
	rlim_t limit = atol(arguments[0]);
	REQUIRE(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit, limit}) == 0);
	REQUIRE(geteuid() || setuid(65534) == 0);
	if (mlockall(MCL_CURRENT | MCL_FUTURE)) {
		puts(strerror(errno));
		return;
	}
	long before_kb = status_kb("VmLck:");
	leak_along_paths(20000);
	printf("%d %ld\n", before_kb > 2000, (status_kb("VmLck:") - before_kb) / 100);
}

SCENARIO(large_blocks)
{
	for (int block = 0; block < atoi(arguments[0]); block++)
		REQUIRE(counted(4200000));
	int mappings = 0;
	FILE *file = fopen("/proc/self/maps", "r");
	for (int letter; (letter = getc(file)) != EOF;)
		mappings += letter == '\n';
	printf("%d\n", mappings);
}

static void map_and_unmap(void)
{
	munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
}

static int map_until(void *done)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (unsigned path = 0; !*(volatile int *)done; path++)
		level16(path, map_and_unmap);
	return 0;
}

SCENARIO(shares_thread_memory)
{
	_Alignas(16) char stack[64 << 10];
	volatile int done = 0;
	pid_t child = clone(map_until, stack + sizeof stack, CLONE_VM | SIGCHLD, (void *)&done);
	leak_along_paths(300000);
	done = 1;
	REQUIRE(wait_for(child) == 0);
}

SCENARIO(ends)
{
	leak_along_paths(1000);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	if (strcmp(arguments[0], "_exit") == 0)
		_exit(3);
	if (strcmp(arguments[0], "exec") == 0)
		execlp("false", "false", NULL);
	raise(atoi(arguments[0]));
}

SCENARIO(exec_fails)
{
	REQUIRE(execl("/missing", "missing", NULL) == -1 && errno == ENOENT);
	loses_the_name(arguments);
}

static void leak_late(void)
{
	leak_along_paths(1000);
}

static int leaks_in_destructor;

static __attribute__((destructor)) void destructor(void)
{
	leak(leaks_in_destructor);
}

static ssize_t write_at_last(void *cookie, const char *text, size_t bytes)
{
	(void)cookie, (void)text;
	leak_along_paths(3000);
	return (ssize_t)bytes;
}

// Streams are flushed after every exit handler.
SCENARIO(late)
{
	atexit(leak_late);
	leaks_in_destructor = 10;
	fputs("x", fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_at_last}));
}

static pthread_barrier_t under_way;

static void *allocate_for_ever(void *unused)
{
	leak(500);
	pthread_barrier_wait(&under_way);
	for (unsigned path = 0;; path++)
		level16(path, keep_errno);
	return unused;
}

SCENARIO(leaves_threads_running)
{
	pthread_barrier_init(&under_way, NULL, 3);
	start_thread(allocate_for_ever, NULL);
	start_thread(allocate_for_ever, NULL);
	pthread_barrier_wait(&under_way);
	usleep(20000);
}

SCENARIO_MAIN
