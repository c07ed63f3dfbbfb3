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

// Every block comes straight from glibc, and all of them are counted, or only samples.
static bool is_plain, is_plain_sampled;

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

// Under sampling, most calls are only weighed.
ALWAYS_INLINE bool is_passed_over(size_t size)
{
	return likely(is_plain_sampled && sampler_skips_quickly(size));
}

ALWAYS_INLINE void *pass_over(void *block)
{
	this_thread.last_block = block;
	return likely(block) ? gauge_add_weighed(block, glibc_footprint(block)) : NULL;
}

static NOINLINE void *other_malloc(size_t size)
{
	if (is_passed_over(size))
		return pass_over(NEXT_STARTED(malloc)(size));
	if (is_starting())
		return early_heap_allocate(1, size);
	return ALLOCATE(NEXT_STARTED(malloc)(size), size, 0);
}

EXPORT void *malloc(size_t size)
{
	if (likely(is_plain))
		return record_plain_allocation(NEXT_STARTED(malloc)(size), size);
	return other_malloc(size);
}

static NOINLINE void *other_calloc(size_t count, size_t size)
{
	if (is_passed_over(count * size))
		return pass_over(NEXT_STARTED(calloc)(count, size));
	if (is_starting())
		return early_heap_allocate(count, size);
	return ALLOCATE(NEXT_STARTED(calloc)(count, size), count * size, 0);
}

EXPORT void *calloc(size_t count, size_t size)
{
	if (likely(is_plain))
		return record_plain_allocation(NEXT_STARTED(calloc)(count, size), count * size);
	return other_calloc(count, size);
}

static COLD void *move_early_block(void *block, size_t size)
{
	void *moved = malloc(size);
	if (moved && block)
		memcpy(moved, block, size < early_heap_size(block) ? size : early_heap_size(block));
	return moved;
}

static NOINLINE void *other_realloc(void *block, size_t size)
{
	if (!block && is_passed_over(size))
		return pass_over(NEXT_STARTED(realloc)(NULL, size));
	if (is_starting() || unlikely(early_heap_holds(block)))
		return move_early_block(block, size);
	return RESIZE(block, NEXT_STARTED(realloc)(block, size), size, 0, !size);
}

EXPORT void *realloc(void *block, size_t size)
{
	if (likely(is_plain && !block))
		return record_plain_allocation(NEXT_STARTED(realloc)(NULL, size), size);
	return other_realloc(block, size);
}

static NOINLINE void other_free(void *block)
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
		other_free(block);
}

static NOINLINE void plain_free_among_threads(void *block)
{
	plain_free(block, false);
}

// Returns false, having changed nothing, if the block may be a sample or needs more than weighing.
ALWAYS_INLINE bool pass_over_free(const void *block)
{
	return !block || likely(!shadow_may_hold_sample(block) && !early_heap_holds(block) &&
	                        block != this_thread.released_block &&
	                        gauge_remove_quickly(glibc_footprint(block)));
}

EXPORT void free(void *block)
{
	if (likely(is_plain && __libc_single_threaded))
		plain_free(block, true);
	else if (is_plain)
		plain_free_among_threads(block);
	else if (likely(is_plain_sampled && pass_over_free(block)))
		NEXT_STARTED(free)(block);
	else
		other_free(block);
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
	bool is_straight = allocator.is_glibc && !kernel_tags_memory() && !shadow.plane_mask;
	is_plain = is_straight && !sampler_mean_bytes;
	is_plain_sampled = is_straight && sampler_mean_bytes;
}

ON_START(START_HOOKS, watch_for_bypass);
ON_START(START_SETTINGS_KNOWN, choose_path);
