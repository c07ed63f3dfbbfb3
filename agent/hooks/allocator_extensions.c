// The entry points that jemalloc, tcmalloc and mimalloc add to the C library's.
#include "agent/hooks/forward.h"
#include "agent/system/allocator.h"

#include <string.h>

// MALLOCX_LG_ALIGN is the low six bits of the flags.
#define FLAGS_ALIGNMENT(flags) ((size_t)1 << ((flags)&63))

ALLOCATING_HOOK(mallocx, (size_t size, int flags), (size, flags), size, FLAGS_ALIGNMENT(flags))
RESIZING_HOOK(rallocx, (void *block, size_t size, int flags), (block, size, flags), size,
              FLAGS_ALIGNMENT(flags), false)
FREE_HOOK_2(dallocx)
FREE_HOOK_3(sdallocx)

// Resizes in place, and returns the usable size, which is too small or unchanged if it could not.
HOOK_FUNCTION(size_t, xallocx, (void *block, size_t size, size_t extra, int flags))
{
	__typeof__(xallocx) *next = NEXT(xallocx);
	size_t usable = allocator_measure(block, 0), old_usable = usable;
	RESIZE(block,
	       (usable = next(block, size, extra, flags)) >= size && usable != old_usable ? block
	                                                                                  : NULL,
	       size, aligned_to(FLAGS_ALIGNMENT(flags)), false);
	return usable;
}

MALLOC_HOOK(tc_malloc)
MALLOC_HOOK(tc_malloc_skip_new_handler)
CALLOC_HOOK(tc_calloc)
REALLOC_HOOK(tc_realloc)
POSIX_MEMALIGN_HOOK(tc_posix_memalign)
MEMALIGN_HOOK(tc_memalign)
VALLOC_HOOK(tc_valloc)
VALLOC_HOOK(tc_pvalloc)
FREE_HOOK(tc_free)
FREE_HOOK(tc_cfree)
FREE_HOOK_2(tc_free_sized)

#define MI_ALIGNED_HOOK(name) \
	ALLOCATING_HOOK(name, (size_t size, size_t alignment), (size, alignment), size, alignment)
#define MI_REALLOC_ALIGNED_HOOK(name) \
	RESIZING_HOOK(name, (void *block, size_t size, size_t alignment), \
	              (block, size, alignment), size, alignment, false)
#define MI_REALLOCF_HOOK(name) \
	RESIZING_HOOK(name, (void *block, size_t size), (block, size), size, 0, true)
#define MI_STRING_HOOK(name, parameters, arguments) \
	HOOK_FUNCTION(char *, name, parameters) \
	{ \
		__typeof__(name) *next = NEXT(name); \
		before_allocating(); \
		char *copy = next arguments; \
		return after_allocating(copy, copy ? strlen(copy) + 1 : 0, 0); \
	}

MALLOC_HOOK(mi_malloc)
MALLOC_HOOK(mi_malloc_small)
MALLOC_HOOK(mi_zalloc)
MALLOC_HOOK(mi_zalloc_small)
CALLOC_HOOK(mi_calloc)
CALLOC_HOOK(mi_mallocn)
CALLOC_HOOK(mi_new_n)
REALLOC_HOOK(mi_realloc)
REALLOC_HOOK(mi_rezalloc)
RESIZING_HOOK(mi_expand, (void *block, size_t size), (block, size), size, 0, false)
MI_REALLOCF_HOOK(mi_reallocf)
MI_REALLOCF_HOOK(reallocf)
REALLOCARRAY_HOOK(mi_reallocn)
REALLOCARRAY_HOOK(mi_recalloc)
REALLOCARRAY_HOOK(mi_reallocarray)
POSIX_MEMALIGN_HOOK(mi_posix_memalign)
MEMALIGN_HOOK(mi_memalign)
MEMALIGN_HOOK(mi_aligned_alloc)
VALLOC_HOOK(mi_valloc)
VALLOC_HOOK(mi_pvalloc)
MI_ALIGNED_HOOK(mi_malloc_aligned)
MI_ALIGNED_HOOK(mi_zalloc_aligned)
ALLOCATING_HOOK(mi_calloc_aligned, (size_t count, size_t size, size_t alignment),
                (count, size, alignment), count *size, alignment)
MI_REALLOC_ALIGNED_HOOK(mi_realloc_aligned)
MI_REALLOC_ALIGNED_HOOK(mi_rezalloc_aligned)
RESIZING_HOOK(mi_recalloc_aligned, (void *block, size_t count, size_t size, size_t alignment),
              (block, count, size, alignment), count *size, alignment, false)
MI_STRING_HOOK(mi_strdup, (const char *text), (text))
MI_STRING_HOOK(mi_strndup, (const char *text, size_t length), (text, length))
FREE_HOOK(mi_free)
FREE_HOOK(mi_cfree)
FREE_HOOK_2(mi_free_size)
FREE_HOOK_2(mi_free_aligned)
FREE_HOOK_3(mi_free_size_aligned)
