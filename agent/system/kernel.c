#include "agent/system/kernel.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_RESERVE_BYTES (256 << 20)

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
	int host_errno = errno;
	long result = syscall(number, a, b, c, d, e, f);
	if (result == -1)
		result = -errno;
	errno = host_errno;
	return result;
}

bool kernel_can_spare(size_t bytes)
{
	struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
	kernel(prlimit64, 0, RLIMIT_AS, NULL, &limit);
	if (limit.rlim_cur == RLIM_INFINITY)
		return true;
	bytes += limit.rlim_cur / 4 < MAX_RESERVE_BYTES ? limit.rlim_cur / 4 : MAX_RESERVE_BYTES;
	long probe = kernel(mmap, NULL, bytes, PROT_NONE,
	                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return probe >= 0 && kernel(munmap, probe, bytes) == 0;
}

// rt_sigprocmask is the probe because every sandbox allows it. It reads the set before it rejects
// the invalid operation.
bool kernel_can_read(uintptr_t address)
{
	return address >= SMALL_PAGE_BYTES &&
	       kernel(rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EINVAL;
}

bool kernel_reserve_page(void *page)
{
	if (kernel(rt_sigprocmask, SIG_BLOCK, NULL, page, sizeof(uint64_t)) < 0)
		return false;
	*(uint64_t *)page = 0;
	return true;
}
