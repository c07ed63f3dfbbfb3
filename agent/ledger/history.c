#include "agent/ledger/history.h"

#include "agent/system/words.h"

#define MAX_LATE_CHANGE_PROBES 64

struct history history;

void history_mark_fork(void)
{
	struct raw_header *header = capture.header;
	history.counted_chunks = capture.chunk_count;
	store_release(&history.fork_number, ++header->fork_count);
	uint32_t epoch;
	do {
		epoch = load_relaxed(&header->peak_epoch);
		store_release(&history.fork_epoch, epoch + 2);
	} while (!swap_if_equal(&header->peak_epoch, epoch, epoch + 2));
	store_release(&history.marked_fork_number, history.fork_number);
}

static uint64_t hash_saved_id(uint32_t id)
{
	return hash_word(((const struct raw_saved_count *)capture_record(id))->counter);
}

static bool saves_counter(uint32_t id, const void *counter)
{
	return ((const struct raw_saved_count *)capture_record(id))->counter ==
	       *(const uint32_t *)counter;
}

// A count that is back where it was at the previous fork needs no new record.
static bool save_count(struct ledger_history *own, struct raw_saved_count count)
{
	uint64_t hash = hash_word(count.counter);
	uint32_t *slot = id_index_find(&own->saved_counts, hash, saves_counter, &count.counter);
	struct raw_saved_count *latest = *slot ? capture_record(id_index_id(slot)) : NULL;
	if (latest && (latest->last_fork == count.last_fork || latest->live == count.live)) {
		store_relaxed(&latest->last_fork, count.last_fork);
		return true;
	}
	uint32_t id = capture_append(&own->appender, &count, sizeof count);
	if (!latest)
		id_index_add(&own->saved_counts, slot, hash, id, hash_saved_id);
	else if (id)
		*slot = id << ID_INDEX_TAG_BITS | id_index_tag(hash);
	return id;
}

COLD bool history_save(struct ledger *ledger, uint32_t id)
{
	struct ledger_history *own = &ledger->history;
	uint32_t fork_number = load_acquire(&history.fork_number);
	if (load_relaxed(&fork_wiped->forks_under_way)) {
		own->noting_late_changes = true;
		own->late_fork_number = fork_number;
		ledger->generation = NO_GENERATION;
	}
	if (id / CHUNK_IDS >= load_relaxed(&history.counted_chunks))
		return true;
	own->appender.kind = RAW_CHUNK_SAVED_COUNTS;
	if (!own->saved_counts.slots && !id_index_grow(&own->saved_counts, hash_saved_id))
		return false;
	const struct raw_wide_bucket *bucket = capture_record(id);
	bool saved =
	        save_count(own, (struct raw_saved_count){fork_number, id, bucket->blocks.live});
	for (int measure = 0; bucket->blocks.key.traits & RAW_TRAIT_WIDE && measure < RAW_MEASURES;
	     measure++)
		saved &= save_count(own, (struct raw_saved_count){fork_number,
		                                                  raw_byte_counter(id, measure),
		                                                  bucket->bytes[measure].live});
	__atomic_thread_fence(__ATOMIC_RELEASE);
	return saved;
}

// NULL if there is no room. Slots of earlier forks are free.
static struct late_change *find_late_change(struct ledger_history *own, uint32_t id)
{
	if (!own->late_changes)
		own->late_changes = pages_map(LATE_CHANGE_SLOTS * sizeof *own->late_changes);
	for (size_t probe = 0; own->late_changes && probe < MAX_LATE_CHANGE_PROBES; probe++) {
		struct late_change *change =
		        &own->late_changes[((hash_word(id) >> 40) + probe) % LATE_CHANGE_SLOTS];
		if (change->fork_number != own->late_fork_number) {
			words_clear(change, sizeof *change);
			change->id = id;
			store_release(&change->fork_number, own->late_fork_number);
		}
		if (change->id == id)
			return change;
	}
	return NULL;
}

COLD void history_note_late_change(struct ledger *ledger, uint32_t id,
                                   const uint64_t bytes[RAW_MEASURES], int live)
{
	struct late_change *change = find_late_change(&ledger->history, id);
	if (!change) {
		ledger->history.overflowed_fork_number = ledger->history.late_fork_number;
		return;
	}
	for (int measure = 0; measure < RAW_MEASURES; measure++)
		change->bytes[measure] += live * bytes[measure];
	change->blocks += live;
}
