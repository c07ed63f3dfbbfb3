// Another preload, which passes calls on and builds calloc on malloc. With HEADER_BYTES it puts a
// header of its own before each block.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#ifndef HEADER_BYTES
#define HEADER_BYTES 0
#endif

#define NEXT(name) \
	static __typeof__(name) *next; \
	if (!next) \
	next = dlsym(RTLD_NEXT, #name)

static void *with_header(char *block)
{
	if (block)
		memset(block, 0xff, HEADER_BYTES);
	return block ? block + HEADER_BYTES : NULL;
}

void *malloc(size_t bytes)
{
	NEXT(malloc);
	return with_header(next(bytes + HEADER_BYTES));
}

void *calloc(size_t count, size_t bytes)
{
	void *block = malloc(count * bytes);
	return block ? memset(block, 0, count * bytes) : NULL;
}

void *realloc(void *block, size_t bytes)
{
	NEXT(realloc);
	return with_header(next(block ? (char *)block - HEADER_BYTES : NULL, bytes + HEADER_BYTES));
}

void free(void *block)
{
	NEXT(free);
	next(block ? (char *)block - HEADER_BYTES : NULL);
}
