// One way to waste memory, or to seem to, in each function.
#include <malloc.h>
#include <stdlib.h>

struct pair {
	char left;
	long value;
	char right;
};

struct snug {
	long a, b, c, d;
	char flag;
};

struct box {
	double low[3], high[3];
};

static void *volatile kept;

static void page_and_header(void)
{
	for (int made = 0; made < 200; made++)
		kept = malloc(4096 + 8);
}

static void measured_by_program(void)
{
	for (int made = 0; made < 200; made++)
		if (malloc_usable_size(kept = malloc(2048 + 8)) == 0)
			abort();
}

static void sizes_from_input(void)
{
	for (int made = 0; made < 1000; made++)
		kept = malloc(500 + made);
}

static void short_names(void)
{
	for (int made = 0; made < 10000; made++)
		kept = malloc(3 + made % 5);
}

static void growing(void)
{
	for (int made = 0; made < 1000; made++)
		kept = realloc(malloc(100), 1100 + made % 100);
}

static void mostly_untouched(void)
{
	kept = malloc(1200 << 10);
}

static void pairs(void)
{
	for (int made = 0; made < 10000; made++) {
		struct pair *pair = malloc(sizeof *pair);
		kept = pair;
	}
}

static void snugs(void)
{
	for (int made = 0; made < 10000; made++) {
		struct snug *snug = malloc(sizeof *snug);
		kept = snug;
	}
}

static void boxes(void)
{
	for (int made = 0; made < 10000; made++) {
		struct box *box = malloc(sizeof *box);
		kept = box;
	}
}

static void anonymous_pairs(void)
{
	for (int made = 0; made < 5000; made++)
		kept = malloc(24);
}

int main(void)
{
	page_and_header();
	measured_by_program();
	sizes_from_input();
	short_names();
	growing();
	mostly_untouched();
	pairs();
	snugs();
	boxes();
	anonymous_pairs();
	return 0;
}
