// A preload that allocates when the agent looks up one of its symbols. It resizes and frees the
// blocks at exit.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *first, *second;

void *(*choose(void))(size_t)
{
	first = realloc(strdup("early"), 50);
	second = calloc(1, 32);
	return malloc;
}

void *mallocx(size_t size) __attribute__((ifunc("choose")));

static __attribute__((destructor)) void release(void)
{
	puts(first = realloc(first, 5000));
	free(first);
	free(second);
}
