#include "agent/system/kernel.h"

#include "agent/system/compiler.h"

#include <linux/futex.h>
#include <linux/prctl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#define MAX_RESERVE_BYTES (256 << 20)
// The agent's mappings start this part of the address space below its code: 256 GiB on x86-64.
#define DISTANCE_PART 512
#define PLACE_ALIGNMENT (1 << 20)

// One that is unlikely to be in memory, so that a probe does not wait.
#define PROBE_VALUE 0xa5c3e187

static bool new_mappings_are_locked;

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

void kernel_expect_locked_mappings(void)
{
	store_relaxed(&new_mappings_are_locked, true);
}

uintptr_t kernel_place_apart(size_t bytes)
{
	static size_t placed_bytes;
	// A filter may allow only what malloc does, which names no address.
	if (sandbox_exists())
		return 0;
	uintptr_t code = (uintptr_t)kernel_place_apart;
	uintptr_t first = (code - code / DISTANCE_PART) & -(uintptr_t)PLACE_ALIGNMENT;
	return first + add_relaxed(&placed_bytes, bytes) - bytes;
}

static long map_private(uintptr_t wish, size_t bytes)
{
	return kernel(mmap, wish, bytes, PROT_READ | PROT_WRITE,
	              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

long kernel_map(size_t bytes)
{
	uintptr_t wish = kernel_place_apart(bytes);
	if (!load_relaxed(&new_mappings_are_locked))
		return map_private(wish, bytes);
	// A mapping that is stretched stays unlocked.
	long seed = map_private(wish, SMALL_PAGE_BYTES);
	if (seed < 0)
		return seed;
	long result = kernel(munlock, seed, SMALL_PAGE_BYTES);
	if (result == 0)
		result = kernel(mremap, seed, SMALL_PAGE_BYTES, bytes, MREMAP_MAYMOVE);
	if (result < 0)
		kernel(munmap, seed, SMALL_PAGE_BYTES);
	return result;
}

bool kernel_can_spare(size_t bytes)
{
	uint64_t space = kernel_limit(RLIMIT_AS), data = kernel_limit(RLIMIT_DATA);
	uint64_t limit = space < data ? space : data;
	if (limit == RLIM_INFINITY)
		return true;
	bytes += limit / 4 < MAX_RESERVE_BYTES ? limit / 4 : MAX_RESERVE_BYTES;
	long probe = kernel_map(bytes);
	return probe >= 0 && kernel(munmap, probe, bytes) == 0;
}

bool kernel_tags_memory(void)
{
	if (!MEMORY_TAG_MASK)
		return false;
	long control = kernel(prctl, PR_GET_TAGGED_ADDR_CTRL);
	return control == KERNEL_REFUSED || (control > 0 && control & PR_TAGGED_ADDR_ENABLE);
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
