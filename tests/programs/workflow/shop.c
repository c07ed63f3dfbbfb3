// A heap with known figures, in the variants that a developer would build one after another.
// With an argument, it then waits: each line of input adds 1,000 sessions, and is echoed.
#include <stdio.h>
#include <stdlib.h>

#ifndef NOTES
#define NOTES 100
#endif

struct order {
#ifdef REORDERED
	double price;
	struct order *next;
	char paid;
	char shipped;
	char gift;
#else
	char paid;
	double price;
	char shipped;
	struct order *next;
	char gift;
#endif
};

static void *volatile kept;

static void take_orders(void)
{
	for (int i = 0; i < 10000; i++) {
		struct order *order = malloc(sizeof(*order));
		order->next = kept;
		kept = order;
	}
}

// Two sites that only their lines and counts tell apart.
static void write_notes(void)
{
	for (int i = 0; i < NOTES; i++)
		kept = malloc(100);
	for (int i = 0; i < 300; i++)
		kept = malloc(100);
}

static void fill_cache(void)
{
#ifndef NO_CACHE
	for (int i = 0; i < 50; i++)
		kept = malloc(4000);
#endif
}

static void open_sessions(void)
{
	for (int i = 0; i < 1000; i++)
		kept = malloc(1000);
}

int main(int argc, char **argv)
{
	(void)argv;
#ifdef POOLED
	(void)take_orders;
	kept = malloc(100000);
#else
	take_orders();
#endif
	write_notes();
	fill_cache();
	for (char line[80]; argc > 1 && fgets(line, sizeof(line), stdin);) {
		open_sessions();
		fputs(line, stdout);
		fflush(stdout);
	}
	return 0;
}
