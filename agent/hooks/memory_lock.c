// mlockall would lock the agent's memory too, and count it against the program's limit. So the
// program's mappings are locked one by one.
#include "agent/hooks/hook.h"
#include "agent/stack/private_libunwind.h"
#include "agent/system/kernel.h"
#include "agent/system/linkage.h"
#include "agent/system/mappings.h"
#include "agent/system/recording.h"
#include "agent/system/regions.h"

#include <sys/mman.h>
#include <sys/resource.h>

struct locking {
	void (*step)(uintptr_t start, uintptr_t bytes, bool is_agents, struct locking *locking);
	int flags; // for mlock2
	uint64_t capture_inode;
	uint64_t program_bytes;
};

HOOK(mlockall, HOOK_ALWAYS);

static void find_capture(const struct mapping *mapping, void *context)
{
	struct locking *locking = context;
	if (capture.has_file && (uintptr_t)capture.header - mapping->start < mapping->bytes)
		locking->capture_inode = mapping->inode;
}

static void measure(uintptr_t start, uintptr_t bytes, bool is_agents, struct locking *locking)
{
	(void)start;
	locking->program_bytes += is_agents ? 0 : bytes;
}

static void lock_or_unlock(uintptr_t start, uintptr_t bytes, bool is_agents,
                           struct locking *locking)
{
	if (is_agents)
		kernel(munlock, start, bytes);
	else
		kernel(mlock2, start, bytes, locking->flags);
}

// The agent's zeroed data may be one mapping with what follows it.
static void divide(const struct mapping *mapping, void *context)
{
	struct locking *locking = context;
	const char *start = (const char *)mapping->start;
	size_t own_bytes = 0;
	if (regions_hold(start) || (mapping->is_shared && mapping->inode == locking->capture_inode))
		own_bytes = mapping->bytes;
	while (own_bytes < mapping->bytes &&
	       (agent_image_holds(start + own_bytes) || private_libunwind_holds(start + own_bytes)))
		own_bytes += capture.header->page_bytes;
	if (own_bytes)
		locking->step(mapping->start, own_bytes, true, locking);
	if (own_bytes < mapping->bytes)
		locking->step(mapping->start + own_bytes, mapping->bytes - own_bytes, false,
		              locking);
}

// False if it is for the kernel to do, or to refuse.
static bool lock_program(int flags)
{
	struct locking locking = {.step = measure,
	                          .flags = flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0};
	if (!kernel_allows(mlock2, &locking, SMALL_PAGE_BYTES, locking.flags) ||
	    !mappings_visit(find_capture, &locking) || !mappings_visit(divide, &locking))
		return false;
	// This checks the flags and the privileges, and brings no page in.
	long result = kernel(mlockall, flags | MCL_ONFAULT);
	bool fits = result == -ENOMEM && locking.program_bytes <= kernel_limit(RLIMIT_MEMLOCK);
	locking.step = lock_or_unlock;
	return (result == 0 || fits) && mappings_visit(divide, &locking);
}

EXPORT int mlockall(int flags)
{
	__typeof__(mlockall) *next = NEXT(mlockall);
	if (flags & MCL_FUTURE)
		kernel_expect_locked_mappings();
	if (flags & MCL_CURRENT && lock_program(flags))
		return flags & MCL_FUTURE ? next(flags & ~MCL_CURRENT) : 0;
	int result = next(flags);
	regions_unlock();
	return result;
}
