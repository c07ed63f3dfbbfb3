// A million blocks of two sizes, on either side of a sampling interval.
#include <stdlib.h>

static void *volatile sink;

static void small(void)
{
	free(sink = malloc(24));
}

static void large(void)
{
	free(sink = malloc(20000));
}

int main(void)
{
	for (int i = 0; i < 1000000; i++)
		small();
	for (int i = 0; i < 2000; i++)
		large();
	return 0;
}
