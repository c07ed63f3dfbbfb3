// A library whose constructor makes the process's first allocation, by the entry point FIRST.
// Linked with -z initfirst, it runs before the agent's own constructor.
#include <malloc.h>
#include <stdlib.h>

static __attribute__((unused)) void *by_posix_memalign(void)
{
	void *block;
	return posix_memalign(&block, 64, 64) ? NULL : block;
}

static __attribute__((constructor)) void first_call(void)
{
#ifdef FIRST
	void *volatile block = FIRST;
	(void)block;
#endif
}
