// A preload whose dlsym allocates, as glibc's once did. It resizes and frees the blocks at exit.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *first, *second;

// Ends in a jump, so that RTLD_NEXT still counts from the caller.
void *dlsym(void *handle, const char *name)
{
	static void *(*next)(void *, const char *);
	if (!next) {
		next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
		first = realloc(strdup("early"), 50);
		second = calloc(1, 32);
	}
	return next(handle, name);
}

static __attribute__((destructor)) void release(void)
{
	puts(first = realloc(first, 5000));
	free(first);
	free(second);
}
