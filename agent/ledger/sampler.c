// In integers, which leaves the host's floating-point flags alone.
#include "agent/ledger/sampler.h"

#include "agent/system/allocator.h"
#include "agent/system/capture.h"
#include "agent/system/shadow.h"

#define FRACTION_BITS 24
#define LN2_FRACTION 11629080 // ln 2 in units of 2^-24

uint64_t sampler_mean_bytes;

void sampler_start(uint64_t mean_bytes)
{
	// The gauge has to learn the size of each block that is freed.
	if (!allocator_can_measure() || allocator.side_module)
		mean_bytes = 0;
	sampler_mean_bytes = capture.header->sample_bytes = mean_bytes;
	shadow.sparse = mean_bytes != 0;
}

// SplitMix64.
static uint64_t next_random(void)
{
	uint64_t word = this_thread.random_state += hash_word(1);
	word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
	return word ^ word >> 31;
}

// -ln of a uniform number, times the mean. Each squaring gives one bit of the logarithm.
static int64_t next_distance(void)
{
	uint64_t uniform = next_random() | 1;
	int zeros = __builtin_clzll(uniform);
	uint64_t mantissa = uniform << zeros >> 32, log2 = (uint64_t)(zeros + 1) << FRACTION_BITS;
	for (int bit = FRACTION_BITS - 1; bit >= 0; bit--) {
		mantissa = mantissa * mantissa >> 31;
		uint64_t carry = mantissa >> 32;
		mantissa >>= carry;
		log2 -= carry << bit;
	}
	return (log2 * LN2_FRACTION >> FRACTION_BITS) * sampler_mean_bytes >> FRACTION_BITS;
}

bool sampler_picks(size_t requested)
{
	static uint64_t threads;
	if (!this_thread.random_state) {
		this_thread.random_state = capture.header->start_unix_ns ^ add_relaxed(&threads, 1)
		                                                                   << 40;
		this_thread.bytes_until_sample = next_distance();
		if (sampler_skips(requested))
			return false;
	}
	this_thread.bytes_until_sample = next_distance();
	return true;
}

// x / (1 - e^-x) is near 1 + x/2 + x^2/13 up to 3, and near x from there.
int64_t sampler_scale(uint64_t amount, size_t requested)
{
	uint64_t mean = sampler_mean_bytes, bytes = requested + !requested;
	if (bytes >= 3 * mean)
		return amount;
	return amount * (mean + bytes / 2 + bytes * bytes / (13 * mean)) / bytes;
}
