// Serves what is allocated while the agent starts: the next allocator is not yet known, and the
// program's heap stays as it would be without the agent. Nothing in it is ever reused.
#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EARLY_HEAP_BYTES (256 << 10) // most of it for libunwind on arm64

struct early_heap {
	size_t used_bytes;
	_Alignas(16) char memory[EARLY_HEAP_BYTES];
};

INTERNAL struct early_heap early_heap;

// Zeroed.
void *early_heap_allocate(size_t count, size_t size);
size_t early_heap_size(const void *block);

ALWAYS_INLINE bool early_heap_holds(const void *block)
{
	return (uintptr_t)block - (uintptr_t)early_heap.memory < EARLY_HEAP_BYTES;
}
