// How a thread gets a ledger to count in, and gives it back.
#pragma once

#include "agent/ledger/ledger.h"

bool ledgers_start(void (*on_thread_exit)(void *));
// Gives up the calling thread's ledger for good.
void ledger_detach(struct ledger *ledger);

struct ledger *ledger_enter_slow(bool allocating);
void ledger_return_slow(struct ledger *ledger);

// NULL if that takes ledger_enter.
ALWAYS_INLINE struct ledger *ledger_enter_own(void)
{
	struct ledger *ledger = this_thread.ledger;
	if (unlikely(!ledger || ledger->generation != load_relaxed(&fork_wiped->generation)))
		return NULL;
	this_thread.ledger = NULL;
	signal_fence();
	return ledger;
}

ALWAYS_INLINE void ledger_leave_own(struct ledger *ledger)
{
	signal_fence();
	this_thread.ledger = ledger;
}

// NULL when nothing is to be counted.
ALWAYS_INLINE struct ledger *ledger_enter(bool allocating)
{
	return ledger_enter_own() ?: ledger_enter_slow(allocating);
}

ALWAYS_INLINE void ledger_leave(struct ledger *ledger)
{
	if (unlikely(ledger->borrowed))
		ledger_return_slow(ledger);
	else
		ledger_leave_own(ledger);
}
