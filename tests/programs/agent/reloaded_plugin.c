// Built under several names for ALLOCATE, with the same code at the same offsets.
#include <stdlib.h>

static void *volatile kept;

static __attribute__((noinline)) void ALLOCATE(void)
{
	kept = malloc(40);
}

void work(void)
{
	ALLOCATE();
	kept = NULL;
}
