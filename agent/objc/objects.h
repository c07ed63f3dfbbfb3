// Ties a block to the class of the Objective-C object in it. The class is not yet set when malloc
// returns, and is gone by the time of free, so the block changes bucket when the runtime sets it.
#pragma once

#include "agent/ledger/ledger.h"
#include "agent/system/shadow.h"

// The hidden header of the runtime's objects, once one has been seen.
INTERNAL uint32_t object_header_bytes;

// False is certain, and usual under sampling.
ALWAYS_INLINE bool object_may_be_counted(const char *object)
{
	return !shadow.sparse || !object_header_bytes ||
	       shadow_may_hold(object - object_header_bytes) || shadow_may_hold(object);
}

// Whether the thread's latest number or string must be read before an object dies.
ALWAYS_INLINE bool object_is_unread(void)
{
	const struct ledger *ledger = this_thread.ledger;
	return ledger && ledger->unread.object;
}

// The object is fresh if it had no class before. The class is NULL when the object is dying.
void record_object(const void *object, const void *class, bool fresh);
struct closure;
// For one that has just been copied to the heap.
void record_closure(const struct closure *closure);
// Until claim_end, what the runtime allocates below that frame is the cost of associating objects
// with an instance of the class.
void record_association_start(const void *owner, const void *frame);
// Settles whether the thread's latest number or string is taggable.
void record_unread_object(struct ledger *ledger);
