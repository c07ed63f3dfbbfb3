#include "agent/ledger/ledger.h"

#include "agent/system/kernel.h"

// The idle ledgers are a stack. One word holds the page number of its top and a count of changes,
// so that a swap fails if the same ledger has left and come back meanwhile.
#define IDLE_PAGE_BITS 36
#define IDLE_PAGE_MASK ((UINT64_C(1) << IDLE_PAGE_BITS) - 1)

static struct ledger *ledgers;
static uint64_t idle_word;
static uint32_t latest_owner, latest_abandoned_owner;

struct ledger *ledgers_first(void)
{
	return load_acquire(&ledgers);
}

uint32_t ledgers_count(void)
{
	return load_relaxed(&latest_owner) - latest_abandoned_owner;
}

struct ledger *ledger_create(void)
{
	struct ledger *ledger = pages_map_table(sizeof *ledger);
	if (!ledger || !walker_init(&ledger->walker))
		return NULL;
	ledger->owner = add_relaxed(&latest_owner, 1);
	ledger->generation = ledger->seen_generation = load_acquire(&fork_wiped->generation);
	ledger->narrow_appender = (struct appender){RAW_CHUNK_BUCKETS, ledger->owner, 0};
	ledger->wide_appender = (struct appender){RAW_CHUNK_WIDE_BUCKETS, ledger->owner, 0};
	if (!id_index_grow(&ledger->buckets, NULL))
		return NULL;
	do
		ledger->next = ledgers_first();
	while (!swap_if_equal(&ledgers, ledger->next, ledger));
	return ledger;
}

static struct ledger *idle_top(uint64_t word)
{
	return (struct ledger *)((word & IDLE_PAGE_MASK) * SMALL_PAGE_BYTES);
}

static bool replace_idle_top(uint64_t word, const struct ledger *top)
{
	return swap_if_equal(&idle_word, word,
	                     (word | IDLE_PAGE_MASK) + 1 + (uintptr_t)top / SMALL_PAGE_BYTES);
}

struct ledger *ledger_take_idle(void)
{
	for (;;) {
		uint64_t word = load_acquire(&idle_word);
		struct ledger *top = idle_top(word);
		if (!top || replace_idle_top(word, load_relaxed(&top->next_idle)))
			return top;
	}
}

void ledger_put_idle(struct ledger *ledger)
{
	uint64_t word;
	do {
		word = load_relaxed(&idle_word);
		store_relaxed(&ledger->next_idle, idle_top(word));
	} while (!ledger_is_abandoned(ledger) && !replace_idle_top(word, ledger));
}

void ledgers_abandon(void)
{
	ledgers = NULL;
	idle_word = 0;
	latest_abandoned_owner = latest_owner;
}

bool ledger_is_abandoned(const struct ledger *ledger)
{
	return ledger->owner <= latest_abandoned_owner;
}
