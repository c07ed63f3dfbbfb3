#include "agent/ledger/record.h"

#include "agent/ledger/attribution.h"
#include "agent/ledger/record_quick.h"
#include "agent/ledger/sampler.h"

// The registers go as plain arguments, so that the call can be a jump.
#define WITH_CALLER(function, ...) \
	function(__VA_ARGS__, registers_of_caller().pc, registers_of_caller().sp, \
	         registers_of_caller().fp)

// Records the stack of whoever called the function that this is inlined into.
ALWAYS_INLINE void *quick_allocation(void *address, size_t requested, uint32_t traits,
                                     struct setting setting)
{
	struct ledger *ledger = likely(requested <= LARGE_BYTES) ? ledger_enter_own() : NULL;
	if (unlikely(!ledger))
		return WITH_CALLER(record_allocation_slow, address, requested, traits);
	size_t footprint =
	        setting.plain ? glibc_footprint(address)
	                      : allocator_footprint(allocator_measure(address, requested, traits),
	                                            traits);
	struct registers caller = registers_of_caller();
	const struct stack_name *name = stack_cache_find(
	        &ledger->walker.cache, &caller, small_variant(requested, footprint, traits), 0);
	if (unlikely(!name ||
	             !quick_count_in(ledger, address, requested, footprint, name->id, setting))) {
		ledger_leave_own(ledger);
		return WITH_CALLER(record_missed_allocation, address, requested, traits);
	}
	if (unlikely(timeline_is_due(ledger)))
		return record_look_and_leave(address, ledger);
	ledger_leave_own(ledger);
	return address;
}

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
