#include "agent/system/kernel.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#define MAX_RESERVE_BYTES (256 << 20)

// One that is unlikely to be in memory, so that a probe does not wait.
#define PROBE_VALUE 0xa5c3e187

long kernel_try(long number, long a, long b, long c, long d, long e, long f)
{
	uint32_t *pin = sandbox_pin();
	long result = sandbox_allows(number, a, b, c, d, e, f)
	                      ? kernel_call(number, a, b, c, d, e, f)
	                      : KERNEL_REFUSED;
	sandbox_unpin(pin);
	return result;
}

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
	// The coarse clocks are read from shared memory, never by a system call.
	if (kernel(clock_gettime, clock, &now) == KERNEL_REFUSED)
		clock_gettime(clock == CLOCK_REALTIME ? CLOCK_REALTIME_COARSE
		                                      : CLOCK_MONOTONIC_COARSE,
		              &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static bool futex_can_read(uintptr_t address)
{
	long result = kernel(futex, address & -sizeof(uint32_t), FUTEX_WAIT_PRIVATE, PROBE_VALUE,
	                     &(struct timespec){0});
	return result == -EAGAIN || result == -ETIMEDOUT;
}

// Each probe has a second form, as a sandbox may allow either call. rt_sigprocmask reads the set
// before it rejects the invalid operation.
bool kernel_can_read(uintptr_t address)
{
	if (address < SMALL_PAGE_BYTES)
		return false;
	long result = kernel(rt_sigprocmask, -1, address, NULL, sizeof(uint64_t));
	if (result != KERNEL_REFUSED)
		return result == -EINVAL;
	uintptr_t last = address + sizeof(uint64_t) - 1;
	return futex_can_read(address) &&
	       ((address ^ last) < SMALL_PAGE_BYTES || futex_can_read(last));
}

long kernel_reserve_page(void *page)
{
	long result = kernel(rt_sigprocmask, SIG_BLOCK, NULL, page, sizeof(uint64_t));
	if (result == KERNEL_REFUSED)
		result = kernel(futex, page, FUTEX_WAKE_OP_PRIVATE, 0, 0, page, FUTEX_OP_SET);
	if (result < 0)
		return result;
	*(uint64_t *)page = 0;
	return 0;
}
