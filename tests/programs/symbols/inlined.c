// One block, allocated two inlined calls deep. The tests count on the line numbers.
#include <stdlib.h>

struct record {
	long id, weight, rank;
};

static inline __attribute__((always_inline)) struct record *innermost(void)
{
	struct record *record = malloc(sizeof(*record));
	__asm__ volatile("" : : "r"(record) : "memory");
	return record;
}

static inline __attribute__((always_inline)) void middle(void)
{
	innermost()->id = 1;
}

// Exported where the next one is not, so that a stripped build has a name nearby.
__attribute__((noinline)) int neighbour(int count)
{
	return count < 0;
}

static __attribute__((noinline)) void outer(void)
{
	middle();
}

int main(int argc, char **argv)
{
	(void)argv;
	outer();
	return neighbour(argc);
}
