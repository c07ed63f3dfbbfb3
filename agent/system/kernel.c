#include "agent/system/kernel.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#define MAX_RESERVE_BYTES (256 << 20)

uint64_t kernel_limit(int resource)
{
	struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
	kernel(prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur;
}

bool kernel_can_spare(size_t bytes)
{
	uint64_t space = kernel_limit(RLIMIT_AS), data = kernel_limit(RLIMIT_DATA);
	uint64_t limit = space < data ? space : data;
	if (limit == RLIM_INFINITY)
		return true;
	bytes += limit / 4 < MAX_RESERVE_BYTES ? limit / 4 : MAX_RESERVE_BYTES;
	long probe = kernel(mmap, NULL, bytes, PROT_READ | PROT_WRITE,
	                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return probe >= 0 && kernel(munmap, probe, bytes) == 0;
}

uint64_t kernel_clock_ns(int clock)
{
	struct timespec now = {0};
	kernel(clock_gettime, clock, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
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
