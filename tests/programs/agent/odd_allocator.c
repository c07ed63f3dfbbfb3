// An allocator that no model describes. Each block gets ROUNDED, an expression of size.
#include <stddef.h>
#include <string.h>

#ifndef ROUNDED
#define ROUNDED size
#endif

static _Alignas(16) char heap[64 << 20];
static size_t used_bytes;

void *malloc(size_t size)
{
	size_t *header = (size_t *)(heap + used_bytes);
	header[1] = ROUNDED;
	used_bytes += 16 + (header[1] + 15) / 16 * 16;
	return header + 2;
}

size_t malloc_usable_size(void *block)
{
	return ((size_t *)block)[-1];
}

void free(void *block)
{
	(void)block;
}

void *calloc(size_t count, size_t size)
{
	return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
	size_t old_size = block ? malloc_usable_size(block) : 0;
	return memcpy(malloc(size), block ?: heap, old_size < size ? old_size : size);
}

#ifdef TELLTALE
void TELLTALE(void)
{
}
#endif
