// The heap over time, in a fixed number of points, and the process's memory. There is no timer:
// allocating threads look at the clock now and then.
#pragma once

#include "agent/ledger/ledger.h"

// Also starts a forked child's own timeline.
void timeline_reset(void);
void timeline_tick(struct ledger *ledger);
void timeline_finish(void);

// Asked once for each allocation.
ALWAYS_INLINE bool timeline_is_due(struct ledger *ledger)
{
	return --ledger->allocations_until_tick < 0;
}

ALWAYS_INLINE uint64_t timeline_allocation_count(const struct ledger *ledger)
{
	return ledger->allocations_at_next_tick - ledger->allocations_until_tick;
}
