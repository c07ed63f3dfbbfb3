// The entry points that jemalloc and tcmalloc add to the C library's.
#include "agent/hooks/forward.h"
#include "agent/system/allocator.h"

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
	size_t usable = allocator_measure(block, 0, xallocx_hook.traits), old_usable = usable;
	RESIZE(block,
	       (usable = next(block, size, extra, flags)) >= size && usable != old_usable ? block
	                                                                                  : NULL,
	       size, TRAITS(xallocx, FLAGS_ALIGNMENT(flags)), false);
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
FREE_HOOK_3(tc_free_aligned_sized)
