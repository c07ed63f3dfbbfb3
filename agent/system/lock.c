#include "agent/system/lock.h"

#include AGENT_ARCH_HEADER
#include "agent/system/kernel.h"
#include "agent/system/locked_hash.h"
#include "agent/system/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

#define FORK_PATIENCE_NS 250000000

enum {
	UNLOCKED,
	LOCKED,
	CONTENDED
};

// Stands in until the real page is mapped, and for good if that fails.
static struct fork_wiped unmapped;
struct fork_wiped *fork_wiped = &unmapped;
struct pool locked_pool;
static struct arch_vector_state host_vectors;

bool lock_start(void)
{
	struct fork_wiped *page = pages_map(sizeof *page);
	if (!page)
		return false;
	kernel(madvise, page, sizeof *page, MADV_WIPEONFORK);
	fork_wiped = page;
	return true;
}

static void lock(void)
{
	if (swap_if_equal(&fork_wiped->lock, UNLOCKED, LOCKED))
		return;
	while (__atomic_exchange_n(&fork_wiped->lock, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
		kernel(futex, &fork_wiped->lock, FUTEX_WAIT_PRIVATE, CONTENDED);
}

static void unlock(void)
{
	if (__atomic_exchange_n(&fork_wiped->lock, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
		kernel(futex, &fork_wiped->lock, FUTEX_WAKE_PRIVATE, 1);
}

// The fork may be waiting for a lock that this thread holds, so the wait has an end.
static bool wait_for_forks(void)
{
	uint32_t forks;
	while ((forks = load_relaxed(&fork_wiped->forks_under_way)) > this_thread.forks_under_way) {
		if (fork_wiped->fork_is_stuck)
			return false;
		unlock();
		struct timespec patience = {.tv_nsec = FORK_PATIENCE_NS};
		long result = kernel(futex, &fork_wiped->forks_under_way, FUTEX_WAIT_PRIVATE, forks,
		                     &patience);
		lock();
		if (result == -ETIMEDOUT)
			fork_wiped->fork_is_stuck = true;
	}
	return true;
}

struct locked_section lock_enter(void)
{
	struct locked_section section = {.host_errno = errno};
	uint64_t all_signals = UINT64_MAX;
	kernel(rt_sigprocmask, SIG_BLOCK, &all_signals, &section.host_signals, sizeof all_signals);
	lock();
	section.quiet = wait_for_forks();
	arch_save_vectors(&host_vectors);
	return section;
}

void lock_leave(struct locked_section *section)
{
	arch_restore_vectors(&host_vectors);
	unlock();
	kernel(rt_sigprocmask, SIG_SETMASK, &section->host_signals, NULL, sizeof(uint64_t));
	errno = section->host_errno;
}

// The lock is not held across the fork: libc takes its stdio and malloc locks after this, and
// their holders may need it.
void lock_before_fork(void)
{
	LOCKED_SECTION(section);
	this_thread.forks_under_way++;
	add_relaxed(&fork_wiped->forks_under_way, 1);
}

void lock_after_fork_in_parent(void)
{
	add_relaxed(&fork_wiped->forks_under_way, -1);
	this_thread.forks_under_way--;
	store_relaxed(&fork_wiped->fork_is_stuck, false);
	kernel(futex, &fork_wiped->forks_under_way, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

// Emulators accept MADV_WIPEONFORK and ignore it.
void lock_after_fork_in_child(void)
{
	this_thread.forks_under_way = 0;
	*fork_wiped = (struct fork_wiped){0};
}

void generation_advance(void)
{
	static uint32_t latest;
	store_release(&fork_wiped->generation, add_relaxed(&latest, 1));
}
