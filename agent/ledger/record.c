#include "agent/ledger/record_quick.h"
#include "agent/ledger/sampler.h"

void *record_allocation(void *address, size_t requested, uint32_t traits)
{
	if (sampler_mean_bytes)
		return WITH_CALLER(record_allocation_slow, address, requested, traits);
	return quick_allocation(address, requested, traits,
	                        (struct setting){.alone = __libc_single_threaded});
}

ALWAYS_INLINE void *record_plain(void *address, size_t requested, bool alone)
{
	this_thread.last_block = address;
	return likely(address)
	               ? quick_allocation(address, requested, 0, (struct setting){true, alone})
	               : NULL;
}

void *record_plain_alone(void *address, size_t requested)
{
	return record_plain(address, requested, true);
}

void *record_plain_among_threads(void *address, size_t requested)
{
	return record_plain(address, requested, false);
}

uint32_t record_free(const void *address, bool may_be_short_lived)
{
	uint32_t value = sampler_mean_bytes
	                         ? 0
	                         : quick_free(address, may_be_short_lived,
	                                      (struct setting){.alone = __libc_single_threaded});
	return likely(value) ? value : record_free_slow(address, may_be_short_lived);
}
