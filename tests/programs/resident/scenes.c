// Programs whose RSS is not their live heap. "scenes SCENE [trim] [moved] [wait]" prints its RSS in
// bytes as it ends: after the allocator's own purge with trim, and with the survivors allocated
// apart with moved. With wait it then waits for its input to end. With forked, a child does it all.
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MB 1000000
#define THREADS 6
#define MAX_BLOCKS 400000

static void *blocks[MAX_BLOCKS];
void *survivors[MAX_BLOCKS];
static size_t survivor_count;
char table[16 * MB];
static bool is_moved;

static void *temporary(size_t bytes)
{
	return memset(malloc(bytes), 1, bytes);
}

static void *survivor(size_t bytes)
{
	return survivors[survivor_count++] = memset(malloc(bytes), 2, bytes);
}

// One block of every so many stays.
static void churn(size_t count, size_t bytes, size_t period)
{
	for (size_t i = 0; is_moved && i < count / period; i++)
		survivor(bytes);
	for (size_t i = 0; i < count; i++) {
		blocks[i] = temporary(bytes);
		if (!is_moved && i % period == period - 1)
			survivor(bytes);
	}
	for (size_t i = 0; i < count; i++)
		free(blocks[i]);
}

static void sparse(void)
{
	churn(200000, 200, 2000);
}

static void dense(void)
{
	churn(200000, 200, 12);
}

static void *companion(size_t bytes)
{
	return survivors[survivor_count++] = memset(malloc(bytes), 7, bytes);
}

static void paired(void)
{
	for (size_t i = 0; i < 200000; i++) {
		blocks[i] = temporary(200);
		if (i % 8 == 0) {
			survivor(24);
			companion(24);
		}
	}
	for (size_t i = 0; i < 200000; i++)
		free(blocks[i]);
}

static pthread_barrier_t turn, end;

static void *take_turn(void *work)
{
	((void (*)(void))work)();
	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&end);
	return NULL;
}

// Each thread gets an arena of its own, as the earlier ones are still alive.
static void in_turns(void (*work)(void))
{
	pthread_t threads[THREADS];
	pthread_barrier_init(&turn, NULL, 2);
	pthread_barrier_init(&end, NULL, THREADS);
	for (int i = 0; i < THREADS; i++) {
		pthread_create(&threads[i], NULL, take_turn, work);
		pthread_barrier_wait(&turn);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void small_job(void)
{
	churn(8000, 1000, 4000);
}

// The first buffer is mapped. Freeing it raises glibc's thresholds, and so the second stays.
static void buffer_job(void)
{
	free(temporary(8 * MB));
	free(temporary(7 * MB));
}

// The second half goes to the fast bins, and a trim merges it into the arena's top.
static void fast_job(void)
{
	churn(40000, 100, 40000);
	for (size_t i = 0; i < 80000; i++)
		blocks[i] = temporary(88);
	for (size_t i = 0; i < 80000; i++)
		free(blocks[i]);
}

static void arenas(void)
{
	in_turns(small_job);
}

static void buffers(void)
{
	in_turns(buffer_job);
}

static void fast(void)
{
	in_turns(fast_job);
}

static void use_stack(void)
{
	volatile char frame[5 * MB];
	for (size_t i = 0; i < sizeof(frame); i += 512)
		frame[i] = 1;
}

static void *map(size_t bytes, int descriptor)
{
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE,
	            descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, descriptor, 0);
}

// 20 MB live of 84, 12 mapped, 10 of stacks, 7 of a file and 9 of globals.
static void parts(void)
{
	for (int i = 0; i < 2000; i++)
		survivor(4000);
	char *half_used = survivors[survivor_count++] = calloc(76, MB);
	memset(half_used, 3, 12 * MB);
	for (size_t i = 30 * MB; i < 40 * MB; i += 512)
		(void)*(volatile char *)&half_used[i];
	memset(map(40 * MB, -1), 4, 12 * MB);
	pthread_t thread;
	pthread_barrier_init(&turn, NULL, 2);
	pthread_barrier_init(&end, NULL, 2);
	pthread_create(&thread, NULL, take_turn, use_stack);
	pthread_barrier_wait(&turn);
	int descriptor = open("mapped.data", O_RDWR | O_CREAT, 0600);
	if (ftruncate(descriptor, 7 * MB) == 0)
		memset(map(7 * MB, descriptor), 5, 7 * MB);
	memset(table, 6, 9 * MB);
	use_stack();
}

// The heap peaks early, and RSS at the end.
static void late(void)
{
	free(temporary(30 * MB));
	memset(map(60 * MB, -1), 4, 60 * MB);
}

static void trim(void)
{
	int (*mallctl)(const char *, void *, size_t *, void *, size_t) =
	        dlsym(RTLD_DEFAULT, "mallctl");
	void (*release)(void) = dlsym(RTLD_DEFAULT, "MallocExtension_ReleaseFreeMemory");
	void (*collect)(bool) = dlsym(RTLD_DEFAULT, "mi_collect");
	if (mallctl)
		mallctl("arena.4096.purge", NULL, NULL, NULL, 0);
	else if (release)
		release();
	else if (collect)
		collect(true);
	else
		malloc_trim(0);
}

// Allocates nothing, which could start a purge.
static void print_rss(void)
{
	char text[4096] = "";
	if (read(open("/proc/self/smaps_rollup", O_RDONLY), text, sizeof(text) - 1) <= 0)
		exit(1);
	int length = sprintf(text, "%ld\n", 1024 * atol(strstr(text, "Rss:") + strlen("Rss:")));
	if (write(STDOUT_FILENO, text, length) != length)
		exit(1);
}

static bool has(char **words, const char *word)
{
	while (*words && strcmp(*words, word) != 0)
		words++;
	return *words;
}

static void packed(void)
{
	for (size_t i = 0; i < MAX_BLOCKS; i++)
		survivors[i] = temporary(24);
}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {{"sparse", sparse},   {"dense", dense},   {"arenas", arenas},
	              {"buffers", buffers}, {"fast", fast},     {"parts", parts},
	              {"late", late},       {"paired", paired}, {"packed", packed}};
	if (has(words, "forked") && fork())
		return wait(NULL) < 0;
	is_moved = has(words, "moved");
	for (size_t i = 0; count > 1 && i < sizeof(scenes) / sizeof(*scenes); i++)
		if (has(words, scenes[i].name))
			scenes[i].play();
	if (has(words, "trim"))
		trim();
	print_rss();
	return has(words, "wait") ? (int)read(STDIN_FILENO, table, 1) : 0;
}
