// The C library's allocation functions.
#include "agent/hooks/early_heap.h"
#include "agent/hooks/forward.h"
#include "agent/ledger/record_quick.h"
#include "agent/system/kernel.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

HOOK(malloc, HOOK_ALWAYS);
HOOK(calloc, HOOK_ALWAYS);
HOOK(realloc, HOOK_ALWAYS);
HOOK(free, HOOK_ALWAYS);

// Every block is counted, and comes straight from glibc.
static bool is_plain;

ALWAYS_INLINE void *record_plain_allocation(void *block, size_t requested)
{
	return likely(__libc_single_threaded) ? record_plain_alone(block, requested)
	                                      : record_plain_among_threads(block, requested);
}

// These four are the ones that starting the agent may itself call.
ALWAYS_INLINE bool is_starting(void)
{
	if (likely(agent_started))
		return false;
	agent_start();
	return !agent_started;
}

// Under sampling, most calls go straight on. That is only fair where no other hook will see them.
ALWAYS_INLINE bool is_passed_over(size_t size)
{
	if (this_thread.bytes_until_sample <= 0 || (size_t)this_thread.bytes_until_sample <= size ||
	    !allocator.is_self_contained)
		return false;
	return sampler_skips(size);
}

ALWAYS_INLINE void *pass_over(void *block)
{
	this_thread.last_block = block;
	return likely(block) ? gauge_add(block) : NULL;
}

static NOINLINE void *counted_malloc(size_t size)
{
	if (is_starting())
		return early_heap_allocate(1, size);
	return ALLOCATE(NEXT_STARTED(malloc)(size), size, 0);
}

static NOINLINE void *passed_malloc(size_t size)
{
	return pass_over(NEXT_STARTED(malloc)(size));
}

EXPORT void *malloc(size_t size)
{
	if (likely(is_plain))
		return record_plain_allocation(NEXT_STARTED(malloc)(size), size);
	return is_passed_over(size) ? passed_malloc(size) : counted_malloc(size);
}

static NOINLINE void *counted_calloc(size_t count, size_t size)
{
	if (is_starting())
		return early_heap_allocate(count, size);
	return ALLOCATE(NEXT_STARTED(calloc)(count, size), count * size, 0);
}

static NOINLINE void *passed_calloc(size_t count, size_t size)
{
	return pass_over(NEXT_STARTED(calloc)(count, size));
}

EXPORT void *calloc(size_t count, size_t size)
{
	if (likely(is_plain))
		return record_plain_allocation(NEXT_STARTED(calloc)(count, size), count * size);
	return is_passed_over(count * size) ? passed_calloc(count, size)
	                                    : counted_calloc(count, size);
}

static COLD void *move_early_block(void *block, size_t size)
{
	void *moved = malloc(size);
	if (moved && block)
		memcpy(moved, block, size < early_heap_size(block) ? size : early_heap_size(block));
	return moved;
}

static NOINLINE void *counted_realloc(void *block, size_t size)
{
	if (is_starting() || unlikely(early_heap_holds(block)))
		return move_early_block(block, size);
	return RESIZE(block, NEXT_STARTED(realloc)(block, size), size, 0, !size);
}

ALWAYS_INLINE bool is_unsampled(const void *block)
{
	return !shadow_may_hold(block) && likely(!early_heap_holds(block)) &&
	       likely(allocator.is_self_contained && block != this_thread.released_block);
}

EXPORT void *realloc(void *block, size_t size)
{
	if (likely(is_plain && !block))
		return record_plain_allocation(NEXT_STARTED(realloc)(NULL, size), size);
	return counted_realloc(block, size);
}

static NOINLINE void counted_free(void *block)
{
	if (unlikely(early_heap_holds(block)) || is_starting())
		return;
	FREE(block, NEXT_STARTED(free)(block));
}

ALWAYS_INLINE void plain_free(void *block, bool alone)
{
	if (unlikely(!block) || likely(quick_free(block, true, (struct setting){true, alone})))
		NEXT_STARTED(free)(block);
	else
		counted_free(block);
}

static NOINLINE void plain_free_among_threads(void *block)
{
	plain_free(block, false);
}

static NOINLINE void passed_free(void *block)
{
	NEXT_STARTED(free)(likely(block) ? gauge_remove(block) : NULL);
}

EXPORT void free(void *block)
{
	if (likely(is_plain && __libc_single_threaded))
		plain_free(block, true);
	else if (is_plain)
		plain_free_among_threads(block);
	else if (is_unsampled(block))
		passed_free(block);
	else
		counted_free(block);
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
static void watch_for_bypass(void)
{
	malloc_behind = malloc_hook.next;
	if (capture.header->flags & RAW_MALLOC_BYPASSED)
		malloc_hook.next = note_first_call;
	// Whose blocks those are is unknown, so they cannot safely be measured.
	if (posix_memalign_hook.withdrawn || aligned_alloc_hook.withdrawn ||
	    memalign_hook.withdrawn)
		capture_set_flags(RAW_ALIGNED_BYPASSED);
}

static void choose_path(void)
{
	is_plain = allocator.is_glibc && !kernel_tags_memory() && !shadow.plane_mask &&
	           !sampler_mean_bytes;
}

ON_START(START_HOOKS, watch_for_bypass);
ON_START(START_SETTINGS_KNOWN, choose_path);
