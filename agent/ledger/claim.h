// Gives traits to the blocks that one library allocates during one call. The hot path knows nothing
// of this: a ledger of no generation sends its thread down the slow one.
#pragma once

#include "agent/ledger/ledger.h"
#include "agent/system/linkage.h"

// The ledger has been entered.
ALWAYS_INLINE void claim_start(struct ledger *ledger, struct claim claim)
{
	this_thread.claim = claim;
	ledger->generation = NO_GENERATION;
}

ALWAYS_INLINE void claim_end(void)
{
	this_thread.claim.traits = 0;
}

// For a block whose allocator was called with these registers.
ALWAYS_INLINE uint32_t claim_traits(uintptr_t pc, uintptr_t sp)
{
	if (likely(!this_thread.claim.traits))
		return 0;
	// An exception has left the call.
	if (sp > this_thread.claim.frame)
		claim_end();
	return module_at((const void *)pc) == this_thread.claim.module ? this_thread.claim.traits
	                                                               : 0;
}
