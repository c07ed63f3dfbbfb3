#include "agent/hooks/clone.h"

#include "agent/hooks/hook.h"
#include "agent/system/kernel.h"
#include "agent/system/recording.h"
#include "agent/system/thread.h"

#include <linux/sched.h>

HOOK(clone, HOOK_ALWAYS);

// In whole words, as the next one may be a library's own function of that name. Like syscall, it
// must not end in a jump.
EXPORT long clone(long function, long stack, long flags, long argument, long parent_id,
                  long storage, long child_id)
{
	if ((flags & (CLONE_VM | CLONE_SETTLS | CLONE_VFORK)) == CLONE_VM && !this_thread.owner_id)
		this_thread.owner_id = kernel(gettid);
	long result = NEXT(clone)(function, stack, flags, argument, parent_id, storage, child_id);
	signal_fence();
	return result;
}

bool clone_may_be_guest(void)
{
	long owner = this_thread.owner_id;
	return owner && fork_wiped->generation && (owner < 0 || kernel(gettid) != owner);
}
