#include "agent/ledger/buckets.h"

#include "agent/system/allocator.h"
#include "agent/system/shadow.h"

// A stack's first sizes above LARGE_BYTES get a bucket each; the rest share ranges.
#define EXACT_LARGE_SIZES 1024

static uint64_t hash_bucket_id(uint32_t id)
{
	return bucket_hash(capture_record(id));
}

uint32_t bucket_for_key(struct ledger *ledger, struct raw_key key)
{
	uint32_t *slot = bucket_slot(ledger, key);
	if (*slot)
		return id_index_id(slot);
	struct raw_wide_bucket empty = {.blocks.key = key};
	uint32_t id = key.traits & RAW_TRAIT_WIDE
	                      ? capture_append(&ledger->wide_appender, &empty, sizeof empty)
	                      : capture_append(&ledger->narrow_appender, &empty.blocks,
	                                       sizeof empty.blocks);
	id_index_add(&ledger->buckets, slot, bucket_hash(&key), id, hash_bucket_id);
	return id;
}

uint32_t bucket_for_block(struct ledger *ledger, struct block block)
{
	if (block.requested <= LARGE_BYTES && block.usable <= NARROW_MAX_BYTES)
		return bucket_for_key(ledger, narrow_key(&block));

	bool wide = block.usable > NARROW_MAX_BYTES;
	struct raw_key wide_key = {block.node, block.requested, block.traits | RAW_TRAIT_WIDE};
	if (allocator.is_glibc && !(block.traits & RAW_TRAIT_SIDE) &&
	    raw_glibc_overhead(block.usable) == 16)
		wide_key.traits |= RAW_TRAIT_MAPPED;
	if (block.requested <= UINT32_MAX) {
		struct raw_key key = wide ? wide_key : narrow_key(&block);
		uint16_t *size_count =
		        &ledger->size_counts[(hash_word(block.node) >> 40) % LEDGER_SIZE_COUNTS];
		uint32_t known = id_index_id(bucket_slot(ledger, key));
		if (known)
			return known;
		if (*size_count < EXACT_LARGE_SIZES || block.requested <= LARGE_BYTES) {
			*size_count += *size_count < EXACT_LARGE_SIZES;
			return bucket_for_key(ledger, key);
		}
	}
	wide_key.size = raw_range_of(block.requested);
	wide_key.traits |= RAW_TRAIT_RANGED;
	return bucket_for_key(ledger, wide_key);
}

NOINLINE uint32_t bucket_twin_slow(struct ledger *ledger, uint32_t foreign_id)
{
	const struct raw_key *key = capture_record(foreign_id);
	uint32_t id = bucket_for_key(ledger, *key);
	*twin_slot(ledger, foreign_id) = (struct twin){foreign_id, id};
	return id;
}

// Notes that a 32-bit counter has wrapped around, upwards or downwards.
static COLD void carry_slow(struct ledger *ledger, uint32_t id, int allocated, int short_lived)
{
	struct raw_key key = *(const struct raw_key *)capture_record(id);
	key.traits |= RAW_TRAIT_CARRY;
	uint32_t carry_id = bucket_for_key(ledger, key);
	if (!carry_id)
		return;
	struct raw_bucket *carry = capture_record(carry_id);
	carry->allocated += allocated;
	carry->short_lived += short_lived;
}

void block_measure(struct block block, uint64_t bytes[RAW_MEASURES])
{
	bytes[RAW_REQUESTED] = block.requested;
	bytes[RAW_ROUND16] = round16(block.requested - raw_header_bytes(block.traits));
	bytes[RAW_USABLE] = block.usable;
}

static void add_bytes(struct raw_wide_bucket *bucket, const uint64_t bytes[RAW_MEASURES],
                      uint32_t epoch, int allocated, int live)
{
	for (int measure = 0; measure < RAW_MEASURES; measure++) {
		struct raw_byte_tally *tally = &bucket->bytes[measure];
		if (bucket->blocks.epoch != epoch)
			tally->at_peak = tally->live;
		tally->allocated += allocated * bytes[measure];
		tally->live += live * bytes[measure];
	}
}

void bucket_count(struct ledger *ledger, uint32_t id, struct block block, uint32_t epoch,
                  int allocated, int live)
{
	struct raw_bucket *bucket = capture_record(id);
	uint64_t bytes[RAW_MEASURES];
	block_measure(block, bytes);
	if (unlikely(history_is_owed(bucket))) {
		if (!history_save(ledger, id))
			return;
		// If only a fork has changed the epoch, what the bucket saved for the peak still
		// holds.
		if (raw_changed_since_peak(bucket->epoch, epoch,
		                           load_relaxed(&capture.header->peak_raised_epoch)))
			bucket->epoch = epoch;
	}
	if (unlikely(ledger->history.noting_late_changes))
		history_note_late_change(ledger, id, bytes, live);
	if (bucket_is_wide(bucket))
		add_bytes((struct raw_wide_bucket *)bucket, bytes, epoch, allocated, live);
	if (bucket->epoch != epoch)
		bucket_begin_epoch(bucket, epoch);
	bucket->live += live;
	if (allocated && (bucket->allocated += allocated) == (allocated > 0 ? 0 : UINT32_MAX))
		carry_slow(ledger, id, allocated, 0);
}

void bucket_count_short_lived(struct ledger *ledger, uint32_t id)
{
	if (++((struct raw_bucket *)capture_record(id))->short_lived == 0)
		carry_slow(ledger, id, 0, 1);
}

struct block wide_block_describe(const void *address, const struct raw_key *key)
{
	_Static_assert(LARGE_BYTES > SHADOW_SIZES_BYTES, "a wide bucket's blocks have room");
	struct block block = {
	        .node = key->node,
	        .traits = key->traits &
	                  ~(uint32_t)(RAW_TRAIT_WIDE | RAW_TRAIT_MAPPED | RAW_TRAIT_RANGED),
	};
	shadow_load_sizes(address, &block.requested, &block.usable);
	return block;
}
