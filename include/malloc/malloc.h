// Darwin's malloc_size and malloc_good_size, for Linux. Nothing needs to be linked: the calls reach
// heapslack's agent when it is preloaded, and malloc_usable_size when it is not.
#pragma once

#include <malloc.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

extern size_t heapslack_malloc_size(const void *pointer) __asm__("malloc_size")
        __attribute__((weak));
extern size_t heapslack_malloc_good_size(size_t size) __asm__("malloc_good_size")
        __attribute__((weak));

// The bytes that are usable from the pointer on. The agent answers 0 for a pointer that is not the
// start of a live block or object; without the agent, only NULL and blocks may be asked about.
static inline size_t heapslack_size_of_block(const void *pointer)
{
	return heapslack_malloc_size ? heapslack_malloc_size(pointer)
	                             : malloc_usable_size((void *)pointer);
}

// The size that the allocator rounds a request up to. Without the agent, the request itself.
static inline size_t heapslack_size_of_request(size_t size)
{
	return heapslack_malloc_good_size ? heapslack_malloc_good_size(size) : size;
}

#define malloc_size heapslack_size_of_block
#define malloc_good_size heapslack_size_of_request

#ifdef __cplusplus
}
#endif
