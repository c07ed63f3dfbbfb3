// Runs the phases that its arguments name, one after another.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define RECORDS 200000
#define BUFFER_BYTES 9000000
#define STEPS 40
#define STEP_MICROSECONDS 15000
#define LEAKS_PER_STEP 100

// 40 bytes in a block of 48; in the best order, 24 in one of 32.
struct record {
	char first;
	struct record *next;
	char second;
	long number;
	char third;
};

static struct record *records;
static void *volatile kept;

static void build(void)
{
	for (long i = 0; i < RECORDS; i++) {
		struct record *record = calloc(1, sizeof(*record));
		*record = (struct record){(char)i, records, (char)(i / 3), i << 40, (char)(i / 7)};
		records = record;
	}
}

static void drop(void)
{
	for (struct record *next; records; records = next) {
		next = records->next;
		free(records);
	}
}

static void buffer(void)
{
	free(kept = memset(malloc(BUFFER_BYTES), 1, BUFFER_BYTES));
}

static void untouched(void)
{
	free(kept = malloc(BUFFER_BYTES));
}

static void rest(void)
{
	usleep(400000);
}

// Many small rises and falls.
static void ripple(void)
{
	for (int i = 0; i < 20000; i++)
		free(kept = malloc(400000));
}

static void load_table(void)
{
	kept = memset(malloc(4000000), 1, 4000000);
}

static void lose(void)
{
	for (int i = 0; i < LEAKS_PER_STEP; i++)
		kept = memset(malloc(200), 1, 200);
}

static void turn_over(void)
{
	static void *working;
	free(working);
	working = memset(malloc(100000), 1, 100000);
}

static void serve(void)
{
	for (int step = 0; step < STEPS; step++) {
		lose();
		turn_over();
		usleep(STEP_MICROSECONDS);
	}
}

static void map(void)
{
	size_t bytes = 40000000;
	char *memory =
	        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memset(memory, 1, bytes);
	rest();
	rest();
	madvise(memory, bytes, MADV_DONTNEED);
}

// The child runs the phases that follow.
static void split(void)
{
	if (fork() == 0)
		return;
	wait(NULL);
	exit(0);
}

static void *drop_on_thread(void *unused)
{
	drop();
	return unused;
}

static void hand_over(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, drop_on_thread, NULL);
	pthread_join(thread, NULL);
}

static void forever(void)
{
	for (;;)
		serve();
}

static const struct {
	const char *name;
	void (*run)(void);
} phases[] = {
        {"build", build}, {"drop", drop},     {"buffer", buffer},       {"untouched", untouched},
        {"rest", rest},   {"ripple", ripple}, {"table", load_table},    {"serve", serve},
        {"map", map},     {"fork", split},    {"hand_over", hand_over}, {"forever", forever},
};

int main(int count, char **words)
{
	for (int i = 1; i < count; i++)
		for (size_t k = 0; k < sizeof(phases) / sizeof(*phases); k++)
			if (strcmp(words[i], phases[k].name) == 0)
				phases[k].run();
	return 0;
}
