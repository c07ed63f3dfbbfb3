#include "agent/hooks/early_heap.h"

#include <errno.h>

#define HEADER_BYTES 16

struct early_heap early_heap;

COLD void *early_heap_allocate(size_t count, size_t size)
{
	if (__builtin_mul_overflow(count, size, &size) || size >= EARLY_HEAP_BYTES ||
	    early_heap.used_bytes + size + 2 * HEADER_BYTES > EARLY_HEAP_BYTES) {
		errno = ENOMEM;
		return NULL;
	}
	char *block = early_heap.memory + early_heap.used_bytes + HEADER_BYTES;
	((size_t *)block)[-1] = size;
	early_heap.used_bytes += HEADER_BYTES + ((size + 15) & ~(size_t)15);
	return block;
}

size_t early_heap_size(const void *block)
{
	return ((const size_t *)block)[-1];
}
