// The C library's allocation functions.
#include "agent/hooks/early_heap.h"
#include "agent/hooks/forward.h"
#include "agent/hooks/lifetime.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

HOOK(malloc, HOOK_ALWAYS);
HOOK(calloc, HOOK_ALWAYS);
HOOK(realloc, HOOK_ALWAYS);
HOOK(free, HOOK_ALWAYS);

// These four are the ones that starting the agent may itself call.
ALWAYS_INLINE bool is_starting(void)
{
	if (likely(agent_started))
		return false;
	agent_start();
	return !agent_started;
}

EXPORT void *malloc(size_t size)
{
	if (is_starting())
		return early_heap_allocate(1, size);
	return ALLOCATE(NEXT_STARTED(malloc)(size), size, 0);
}

EXPORT void *calloc(size_t count, size_t size)
{
	if (is_starting())
		return early_heap_allocate(count, size);
	return ALLOCATE(NEXT_STARTED(calloc)(count, size), count * size, 0);
}

static COLD void *move_early_block(void *block, size_t size)
{
	void *moved = malloc(size);
	if (moved && block)
		memcpy(moved, block, size < early_heap_size(block) ? size : early_heap_size(block));
	return moved;
}

EXPORT void *realloc(void *block, size_t size)
{
	if (is_starting() || unlikely(early_heap_holds(block)))
		return move_early_block(block, size);
	return RESIZE(block, NEXT_STARTED(realloc)(block, size), size, 0, !size);
}

EXPORT void free(void *block)
{
	if (unlikely(early_heap_holds(block)) || is_starting())
		return;
	before_freeing(block, true);
	NEXT_STARTED(free)(block);
}

REALLOCARRAY_HOOK(reallocarray)
POSIX_MEMALIGN_HOOK(posix_memalign)
MEMALIGN_HOOK(aligned_alloc)
MEMALIGN_HOOK(memalign)
VALLOC_HOOK(valloc)
VALLOC_HOOK(pvalloc)
FREE_HOOK_2(free_sized)
FREE_HOOK_3(free_aligned_sized)

static __typeof__(malloc) *malloc_behind;

static COLD void *note_first_call(size_t size)
{
	capture_clear_flags(RAW_MALLOC_BYPASSED);
	malloc_hook.next = malloc_behind;
	return malloc_behind(size);
}

// A malloc that is ahead of the agent's may only be a wrapper. The first call that arrives says so.
void malloc_hooks_start(void)
{
	malloc_behind = malloc_hook.next;
	if (capture.header->flags & RAW_MALLOC_BYPASSED)
		malloc_hook.next = note_first_call;
	// Whose blocks those are is unknown, so they cannot safely be measured.
	if (posix_memalign_hook.withdrawn || aligned_alloc_hook.withdrawn ||
	    memalign_hook.withdrawn)
		capture_set_flags(RAW_ALIGNED_BYPASSED);
}
