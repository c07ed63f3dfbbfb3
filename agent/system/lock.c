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

struct pool locked_pool;
static struct arch_vector_state host_vectors;
static __thread bool is_in_section __attribute__((tls_model("initial-exec")));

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
		if (result == -ETIMEDOUT || result == KERNEL_REFUSED)
			fork_wiped->fork_is_stuck = true;
	}
	return true;
}

// The pin keeps a new filter from forbidding the second call.
static void block_signals(struct locked_section *section)
{
	uint64_t all_signals = UINT64_MAX, *old = &section->host_signals;
	uint32_t *pin = sandbox_pin();
	if (kernel_allows(rt_sigprocmask, SIG_SETMASK, old, NULL, sizeof *old) &&
	    kernel(rt_sigprocmask, SIG_BLOCK, &all_signals, old, sizeof *old) == 0)
		section->pin = pin;
	else
		sandbox_unpin(pin);
}

static void unblock_signals(const struct locked_section *section)
{
	if (!section->pin)
		return;
	kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&section->host_signals, 0,
	            sizeof(uint64_t), 0, 0);
	sandbox_unpin(section->pin);
}

static struct locked_section enter(bool waits_for_forks)
{
	struct locked_section section = {.host_errno = errno, .is_nested = is_in_section};
	// A handler of a signal that could not be blocked. With recording stopped, and the section
	// not quiet, it changes nothing that the interrupted one relies on.
	if (section.is_nested) {
		capture_stop(RAW_LOST_SANDBOX);
		return section;
	}
	block_signals(&section);
	is_in_section = true;
	signal_fence();
	lock();
	section.quiet = waits_for_forks && wait_for_forks();
	arch_save_vectors(&host_vectors);
	return section;
}

struct locked_section lock_enter(void)
{
	return enter(true);
}

struct locked_section lock_enter_during_fork(void)
{
	return enter(false);
}

void lock_leave(struct locked_section *section)
{
	if (!section->is_nested) {
		arch_restore_vectors(&host_vectors);
		unlock();
		signal_fence();
		is_in_section = false;
		unblock_signals(section);
	}
	errno = section->host_errno;
}

// The lock is not held across the fork: libc takes its stdio and malloc locks after this, and
// their holders may need it.
void lock_before_fork(void)
{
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
	sandbox_after_fork_in_child();
}
