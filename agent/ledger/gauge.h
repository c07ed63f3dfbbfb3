// Under sampling, the heap's true total, which alone decides when the heap is at its peak.
//
// The highest of many noisy estimates is too high, and more so the longer the program runs. The
// samples that are live at a moment that they did not choose give a fair estimate.
#pragma once

#include "agent/system/allocator.h"
#include "agent/system/thread.h"

// Adds the thread's changes to the shared total. Returns the block.
void *gauge_publish(void *block);
// Keeps the estimate of the total, if the block is a sample. Live is 1 after gauge_add, and -1
// before gauge_remove, so that the estimate never has a block that the total lacks.
void gauge_count_sample(const void *address, uint32_t id, int live);

// For every block, after it has been sampled or skipped. Returns the block.
ALWAYS_INLINE void *gauge_add_weighed(void *block, size_t footprint_bytes)
{
	this_thread.gauge_bytes += footprint_bytes;
	return unlikely(this_thread.gauge_bytes > this_thread.gauge_batch_bytes)
	               ? gauge_publish(block)
	               : block;
}

ALWAYS_INLINE void *gauge_add(void *block)
{
	return gauge_add_weighed(block, allocator_weigh(block));
}

// Before the real free. Returns false, having changed nothing, if the change must be published.
ALWAYS_INLINE bool gauge_remove_quickly(size_t footprint_bytes)
{
	int64_t change = this_thread.gauge_bytes - (int64_t)footprint_bytes;
	if (unlikely(change + this_thread.gauge_batch_bytes < 0))
		return false;
	this_thread.gauge_bytes = change;
	return true;
}

ALWAYS_INLINE void gauge_remove(void *block)
{
	size_t footprint_bytes = allocator_weigh(block);
	if (likely(gauge_remove_quickly(footprint_bytes)))
		return;
	this_thread.gauge_bytes -= footprint_bytes;
	gauge_publish(block);
}

// The same for a call that may reach another hook, which must then leave the block alone. Returns
// false if this is that other hook. Otherwise gauge_end_release follows the call.
ALWAYS_INLINE bool gauge_begin_release(void *block)
{
	if (!block || block == this_thread.released_block)
		return false;
	gauge_remove(block);
	this_thread.released_block = block;
	return true;
}

ALWAYS_INLINE void gauge_end_release(void)
{
	this_thread.released_block = NULL;
}
