#include "agent/ledger/ledger.h"

#include "agent/ledger/buckets.h"
#include "agent/ledger/inherit.h"
#include "agent/ledger/peak.h"

#include <pthread.h>

// A thread that only frees may be past its destructors, and could never give a ledger back.
#define BORROWS_BEFORE_ATTACHING 64
#define INLINE_KEYS 32

static struct ledger *ledgers;
static uint32_t fork_depth;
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

struct ledger *ledgers_first(void)
{
	return load_acquire(&ledgers);
}

static struct ledger *create(void)
{
	static uint32_t latest_owner;
	struct ledger *ledger = pages_map_table(sizeof *ledger);
	if (!ledger)
		return NULL;
	ledger->owner = add_relaxed(&latest_owner, 1);
	ledger->fork_depth = fork_depth;
	ledger->generation = load_acquire(&fork_wiped->generation);
	ledger->in_use = true;
	if (!walker_init(&ledger->walker) || !buckets_init(ledger))
		return NULL;
	do
		ledger->next = ledgers_first();
	while (!swap_if_equal(&ledgers, ledger->next, ledger));
	return ledger;
}

static struct ledger *take_idle(void)
{
	for (struct ledger *ledger = ledgers_first(); ledger; ledger = ledger->next)
		if (!load_relaxed(&ledger->in_use) && swap_if_equal(&ledger->in_use, false, true))
			return ledger;
	return create();
}

COLD void ledger_return_slow(struct ledger *ledger)
{
	peak_publish(&ledger->balance);
	store_release(&ledger->in_use, false);
}

void ledger_detach(struct ledger *ledger)
{
	this_thread.exited = true;
	if (ledger)
		ledger_return_slow(ledger);
}

// The ledgers of a forked child's parent may have been in mid-change, and are left behind.
static void continue_after_fork(void)
{
	LOCKED_SECTION(section);
	if (fork_wiped->generation)
		return;
	ledgers = NULL;
	fork_depth++;
	inherit_heap();
	generation_advance();
}

static struct ledger *find_ledger(bool allocating)
{
	struct ledger *ledger = __atomic_exchange_n(&this_thread.ledger, NULL, __ATOMIC_ACQ_REL);
	if (ledger && ledger->fork_depth == fork_depth)
		return ledger;
	if (ledger)
		this_thread.has_ledger = false;
	// Otherwise this is a signal handler, or a thread that is ending.
	bool attach = !this_thread.has_ledger && !this_thread.exited &&
	              (allocating || ++this_thread.borrowed_count > BORROWS_BEFORE_ATTACHING);
	this_thread.has_ledger |= attach;
	signal_fence();
	ledger = take_idle();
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
	struct ledger *ledger = capture.recording ? find_ledger(allocating) : NULL;
	if (ledger && ledger->generation != generation) {
		ledger->generation = generation;
		walker_forget_unloaded(&ledger->walker);
	}
	return ledger;
}
