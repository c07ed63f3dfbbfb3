// The allocator that really serves the program: who it is, and how to measure its blocks.
#pragma once

#include "agent/system/compiler.h"
#include "agent/system/linkage.h"
#include "common/raw_format.h"

#include <stdbool.h>
#include <stddef.h>

#define GLIBC_MAPPED 2 // a bit of the size word

struct allocator {
	bool is_glibc;
	size_t (*usable_size)(void *block);
	// The loaded objects that define the next malloc and the next malloc_usable_size.
	const void *malloc_module;
	const void *usable_size_module;
	size_t overhead_bytes; // of each block, unless it is glibc's
	// A second allocator, which the program calls by its own names. Both are NULL without one.
	const void *side_module;
	size_t (*side_usable_size)(void *block, int flags);
};

INTERNAL struct allocator allocator;

void allocator_find(void);
// Describes it in the capture's header. May call it, so the hooks must be bound.
void allocator_identify(void);
// Whether the library of either allocator defines that function.
bool allocator_defines(void *function);
// The traits of the blocks that it returns.
uint32_t allocator_traits_of(void *function);
// Checks what measuring assumed. Returns RAW_TRAIT_MAPPED for a block whose overhead cannot be
// told from its usable size, or else 0.
uint32_t allocator_inspect(const void *block, size_t requested, size_t usable, uint32_t traits);

size_t allocator_measure_other(void *block, size_t requested);

ALWAYS_INLINE size_t glibc_size_word(const void *block)
{
	return *(const size_t *)((uintptr_t)block - sizeof(size_t));
}

ALWAYS_INLINE size_t glibc_footprint(const void *block)
{
	return glibc_size_word(block) & ~(size_t)7;
}

ALWAYS_INLINE size_t glibc_footprint_of_usable(size_t usable)
{
	return usable + raw_glibc_overhead(usable);
}

// The header of a tagged block has another tag.
ALWAYS_INLINE bool allocator_has_readable_header(const void *block)
{
	return allocator.is_glibc && !((uintptr_t)block & MEMORY_TAG_MASK);
}

ALWAYS_INLINE size_t allocator_measure(void *block, size_t requested, uint32_t traits)
{
	if (unlikely(traits & RAW_TRAIT_SIDE))
		return allocator.side_usable_size(block, 0);
	// Versions of glibc differ in what the size word of a mapped chunk includes.
	if (!allocator_has_readable_header(block) ||
	    unlikely(glibc_size_word(block) & GLIBC_MAPPED))
		return allocator_measure_other(block, requested);
	// What glibc's malloc_usable_size computes, less its visit to the next chunk's cache line.
	return glibc_footprint(block) - sizeof(size_t);
}

// May leave out a few bytes of a mapped block's overhead.
ALWAYS_INLINE size_t allocator_footprint(size_t usable, uint32_t traits)
{
	if (unlikely(traits & RAW_TRAIT_SIDE))
		return usable;
	return allocator.is_glibc ? glibc_footprint_of_usable(usable)
	                          : usable + allocator.overhead_bytes;
}

// The footprint of a live block of which nothing else is known.
ALWAYS_INLINE size_t allocator_weigh(void *block)
{
	return likely(allocator_has_readable_header(block))
	               ? glibc_footprint(block)
	               : allocator_footprint(allocator_measure_other(block, 0), 0);
}

static inline bool allocator_can_measure(void)
{
	return allocator.usable_size && allocator.usable_size_module == allocator.malloc_module;
}
