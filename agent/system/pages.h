// The agent's own memory. None of it comes from the host's allocator.
#pragma once

#include <stddef.h>

// Zeroed. On failure these stop the recording and return NULL.
void *pages_map(size_t bytes);
// For memory that will be filled, and so counts as resident.
void *pages_map_table(size_t bytes);
// In memory at once. Each page would otherwise fault twice: when read, and when written.
void *pages_map_hash_table(size_t bytes);
void pages_unmap_table(void *pages, size_t bytes);

// Small objects that are never freed. A pool has one user at a time; all zero is empty.
struct pool {
	char *next;
	size_t left_bytes;
	size_t step_bytes;
};

void *pool_take(struct pool *pool, size_t bytes);

// Sets a flag for each page that is in memory, or may be, and returns their size.
size_t pages_find_resident(void *pages, size_t bytes, unsigned char *resident);
// An upper bound for what the pools and tables have in memory.
size_t pages_table_bytes(void);
