#include "agent/ledger/entry.h"

#include "agent/ledger/inherit.h"
#include "agent/ledger/peak.h"
#include "agent/system/doorbell.h"

#include <pthread.h>

// A thread that only frees may be past its destructors, and could never give a ledger back.
#define BORROWS_BEFORE_ATTACHING 64
#define INLINE_KEYS 32

static pthread_key_t exit_key;

bool ledgers_start(void (*on_thread_exit)(void *))
{
	// The last key that needs no allocation, so that the program's keep their numbers.
	pthread_key_t keys[INLINE_KEYS];
	size_t count = 0;
	while (count < INLINE_KEYS && pthread_key_create(&keys[count], on_thread_exit) == 0)
		exit_key = keys[count++];
	for (size_t index = 0; index + 1 < count; index++)
		pthread_key_delete(keys[index]);
	return count > 0;
}

COLD void ledger_return_slow(struct ledger *ledger)
{
	peak_publish(&ledger->balance);
	ledger_put_idle(ledger);
}

void ledger_detach(struct ledger *ledger)
{
	this_thread.exited = true;
	if (!ledger)
		return;
	ledger->balance.unpublished_bytes += this_thread.gauge_bytes;
	this_thread.gauge_bytes = this_thread.gauge_batch_bytes = 0;
	ledger_return_slow(ledger);
}

static void continue_after_fork(void)
{
	LOCKED_SECTION(section);
	if (fork_wiped->generation)
		return;
	inherit_heap();
	generation_advance();
}

static struct ledger *find_ledger(bool allocating)
{
	struct ledger *ledger = __atomic_exchange_n(&this_thread.ledger, NULL, __ATOMIC_ACQ_REL);
	if (ledger && !ledger_is_abandoned(ledger))
		return ledger;
	if (ledger)
		this_thread.has_ledger = false;
	// Otherwise this is a signal handler, or a thread that is ending.
	bool attach = !this_thread.has_ledger && !this_thread.exited &&
	              (allocating || ++this_thread.borrowed_count > BORROWS_BEFORE_ATTACHING);
	this_thread.has_ledger |= attach;
	signal_fence();
	ledger = ledger_take_idle() ?: ledger_create();
	if (!ledger)
		return NULL;
	ledger->borrowed = !attach;
	stack_cache_adopt(&ledger->walker.cache);
	if (attach) {
		struct unrecorded_section section = unrecorded_enter();
		pthread_setspecific(exit_key, ledger);
		unrecorded_leave(section);
	}
	return ledger;
}

NOINLINE struct ledger *ledger_enter_slow(bool allocating)
{
	if (this_thread.unrecorded || !load_relaxed(&capture.recording))
		return NULL;
	if (!load_acquire(&fork_wiped->generation))
		continue_after_fork();
	uint32_t generation = load_acquire(&fork_wiped->generation);
	doorbell_wait_if_rung();
	struct ledger *ledger = capture.recording ? find_ledger(allocating) : NULL;
	if (!ledger)
		return NULL;
	if (ledger->seen_generation != generation) {
		ledger->seen_generation = generation;
		walker_forget_unloaded(&ledger->walker);
	}
	if (!load_relaxed(&fork_wiped->forks_under_way))
		ledger->history.noting_late_changes = false;
	if (!ledger->history.noting_late_changes && !this_thread.claim.traits)
		ledger->generation = generation;
	return ledger;
}
