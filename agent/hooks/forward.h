// The shapes of an allocator's entry points: pass the call on unchanged, and record it.
//
// One entry point may be built on another, in libc or in a library. The innermost hook counts the
// block, and the outer ones find that done. No state spans the call, so an exception, a
// new_handler or a cancellation in it does no harm.
#pragma once

#include "agent/hooks/hook.h"
#include "agent/ledger/gauge.h"
#include "agent/ledger/record.h"
#include "agent/ledger/sampler.h"

ALWAYS_INLINE uint32_t aligned_to(size_t alignment)
{
	// memalign rounds other values up to a power of two.
	uint32_t log2 = alignment > 1 ? 64 - __builtin_clzll(alignment - 1) : 0;
	return (log2 < 31 ? log2 : 31) << RAW_TRAIT_ALIGN_SHIFT;
}

ALWAYS_INLINE void before_allocating(void)
{
	this_thread.last_block = NULL;
}

ALWAYS_INLINE void *after_allocating(void *block, size_t requested, uint32_t traits)
{
	if (unlikely(!block || block == this_thread.last_block))
		return block;
	this_thread.last_block = block;
	return sampler_skips(requested) ? gauge_add(block)
	                                : record_allocation(block, requested, traits);
}

ALWAYS_INLINE uint32_t before_freeing(const void *block, bool may_be_short_lived)
{
	return block && shadow_may_hold(block) ? record_free(block, may_be_short_lived) : 0;
}

static inline void undo_freeing(void *block, uint32_t cell_value, bool released)
{
	if (released)
		gauge_add(block);
	if (cell_value)
		record_undo_free(block, cell_value);
}

#define FREE(block, call) \
	({ \
		before_freeing(block, true); \
		if (sampler_mean_bytes && gauge_begin_release(block)) { \
			call; \
			gauge_end_release(); \
		} else { \
			call; \
		} \
	})

#define ALLOCATE(call, requested, traits) \
	(before_allocating(), after_allocating(call, requested, traits))

// A call that returns NULL has kept the old block, unless freed_anyway.
#define RESIZE(old, call, requested, traits, freed_anyway) \
	({ \
		uint32_t old_cell = before_freeing(old, false); \
		bool released = sampler_mean_bytes && gauge_begin_release(old); \
		before_allocating(); \
		void *resized = call; \
		if (released) \
			gauge_end_release(); \
		if (unlikely(!resized) && !(freed_anyway)) \
			undo_freeing(old, old_cell, released); \
		after_allocating(resized, requested, (traits) | (old ? RAW_TRAIT_RESIZED : 0)); \
	})

// These define a hook that is exported if the allocator has that entry point.
#define HOOK_FUNCTION(result, name, parameters) \
	HOOK(name, HOOK_IF_ALLOCATORS); \
	EXPORT result name parameters

#define TRAITS(name, alignment) (aligned_to(alignment) | name##_hook.traits)

#define ALLOCATING_HOOK(name, parameters, arguments, requested, alignment) \
	HOOK_FUNCTION(void *, name, parameters) \
	{ \
		__typeof__(name) *next = NEXT(name); \
		return ALLOCATE(next arguments, requested, TRAITS(name, alignment)); \
	}

// The parameters of these two name the old block "block".
#define RESIZING_HOOK(name, parameters, arguments, requested, alignment, freed_anyway) \
	HOOK_FUNCTION(void *, name, parameters) \
	{ \
		__typeof__(name) *next = NEXT(name); \
		return RESIZE(block, next arguments, requested, TRAITS(name, alignment), \
		              freed_anyway); \
	}

#define FREEING_HOOK(name, parameters, arguments) \
	HOOK_FUNCTION(void, name, parameters) \
	{ \
		FREE(block, NEXT(name) arguments); \
	}

#define POSIX_MEMALIGN_HOOK(name) \
	HOOK_FUNCTION(int, name, (void **block, size_t alignment, size_t size)) \
	{ \
		__typeof__(name) *next = NEXT(name); \
		before_allocating(); \
		int error = next(block, alignment, size); \
		if (!error) \
			after_allocating(*block, size, TRAITS(name, alignment)); \
		return error; \
	}

// The requested size is worked out from the result, which is named "copy".
#define COPYING_HOOK(type, name, parameters, arguments, requested) \
	HOOK(name, HOOK_IF_REPLACED); \
	EXPORT type *name parameters \
	{ \
		__typeof__(name) *next = NEXT(name); \
		before_allocating(); \
		type *copy = next arguments; \
		return after_allocating(copy, copy ? (requested) : 0, TRAITS(name, 0)); \
	}
#define STRING_HOOK(name, parameters, arguments) \
	COPYING_HOOK(char, name, parameters, arguments, strlen(copy) + 1)

// The common signatures.
#define MALLOC_HOOK(name) ALLOCATING_HOOK(name, (size_t size), (size), size, 0)
#define CALLOC_HOOK(name) \
	ALLOCATING_HOOK(name, (size_t count, size_t size), (count, size), count *size, 0)
#define MEMALIGN_HOOK(name) \
	ALLOCATING_HOOK(name, (size_t alignment, size_t size), (alignment, size), size, alignment)
#define VALLOC_HOOK(name) \
	ALLOCATING_HOOK(name, (size_t size), (size), size, capture.header->page_bytes)
#define REALLOC_HOOK(name) \
	RESIZING_HOOK(name, (void *block, size_t size), (block, size), size, 0, !size)
#define REALLOCARRAY_HOOK(name) \
	RESIZING_HOOK(name, (void *block, size_t count, size_t size), (block, count, size), \
	              count *size, 0, !count || !size)
#define FREE_HOOK(name) FREEING_HOOK(name, (void *block), (block))
// Sizes, alignments, flags and references to std::nothrow are all passed as a word.
#define FREE_HOOK_2(name) FREEING_HOOK(name, (void *block, size_t first), (block, first))
#define FREE_HOOK_3(name) \
	FREEING_HOOK(name, (void *block, size_t first, size_t second), (block, first, second))
