// Sampling by bytes: each byte is as likely to be picked as any other, and picks its block.
#pragma once

#include "agent/system/thread.h"

#include <stddef.h>

#define SAMPLER_MAX_BYTES (1 << 30)

// The mean distance between picked bytes; 0 when every block is counted.
INTERNAL uint64_t sampler_mean_bytes;

void sampler_start(uint64_t mean_bytes);

// Without sampling, the countdown is spent from the start.
ALWAYS_INLINE bool sampler_skips(size_t requested)
{
	return (this_thread.bytes_until_sample -= requested + !requested) >= 0;
}

// The same before the allocation. Returns false, having changed nothing, if that has to decide.
ALWAYS_INLINE bool sampler_skips_quickly(size_t requested)
{
	int64_t left = this_thread.bytes_until_sample;
	if (unlikely(left <= 0 || requested - 1 >= (size_t)left))
		return false;
	this_thread.bytes_until_sample = left - (int64_t)requested;
	return true;
}

// For a block that was not skipped. Draws the next distance.
bool sampler_picks(size_t requested);

// The bytes that an amount of one picked block stands for. Within 5%.
int64_t sampler_scale(uint64_t amount, size_t requested);
