// The heap over time, in a fixed number of points, and the process's memory. There is no timer: a
// thread looks at the clock when it takes the heap out of a narrow band around the latest point.
#pragma once

#include "agent/ledger/peak.h"

// Also starts a forked child's own timeline.
void timeline_reset(void);
// After the heap has changed.
void timeline_look(struct ledger *ledger);
// Before the heap falls by that much, while the buckets still hold it. Returns whether a look is
// due afterwards.
bool timeline_before_fall(const struct ledger *ledger, int64_t footprint_bytes);
void timeline_finish(void);

// Asked once for each allocation.
ALWAYS_INLINE bool timeline_is_due(struct ledger *ledger)
{
	return --ledger->balance.allocations_until_look < 0;
}

ALWAYS_INLINE uint64_t timeline_allocation_count(const struct ledger *ledger)
{
	return ledger->balance.allocations_at_next_look - ledger->balance.allocations_until_look;
}
