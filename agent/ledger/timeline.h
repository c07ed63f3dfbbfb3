// The heap over time, in a fixed number of points, and the process's memory. There is no timer:
// allocating threads look at the clock now and then.
#pragma once

#include "agent/ledger/ledger.h"

// Also starts a forked child's own timeline.
void timeline_reset(void);
void timeline_tick_slow(struct ledger *ledger);
void timeline_finish(void);

ALWAYS_INLINE void timeline_tick(struct ledger *ledger)
{
	if (unlikely(--ledger->allocations_until_tick < 0))
		timeline_tick_slow(ledger);
}
