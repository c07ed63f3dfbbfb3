// The counters. A narrow bucket holds blocks of one exact size, under 64 KiB, and counts only
// blocks. Any other is wide, and adds up bytes too.
#pragma once

#include "agent/ledger/history.h"

#define NARROW_MAX_BYTES UINT16_MAX
// Up to here, each size has its own bucket.
#define LARGE_BYTES 1024

// A block as the buckets see it.
struct block {
	uint32_t node;
	uint32_t traits;
	size_t requested;
	size_t usable;
};

// These three return a bucket's id, or 0 once recording has stopped.
uint32_t bucket_for_key(struct ledger *ledger, struct raw_key key);
uint32_t bucket_for_block(struct ledger *ledger, struct block block);
uint32_t bucket_twin_slow(struct ledger *ledger, uint32_t foreign_id);
struct block wide_block_describe(const void *address, const struct raw_key *key);

ALWAYS_INLINE bool bucket_is_wide(const struct raw_bucket *bucket)
{
	return bucket->key.traits & RAW_TRAIT_WIDE;
}

ALWAYS_INLINE uint64_t bucket_hash(const struct raw_key *key)
{
	return hash_word(((uint64_t)key->size << 32 | key->node) +
	                 (key->traits & ~RAW_TRAIT_ASKED) * UINT64_C(0x85ebca6b));
}

ALWAYS_INLINE bool bucket_matches(uint32_t id, const void *wanted)
{
	const struct raw_key *key = capture_record(id), *other = wanted;
	return key->node == other->node && key->size == other->size &&
	       ((key->traits ^ other->traits) & ~RAW_TRAIT_ASKED) == 0;
}

ALWAYS_INLINE uint32_t *bucket_slot(const struct ledger *ledger, struct raw_key key)
{
	return id_index_find(&ledger->buckets, bucket_hash(&key), bucket_matches, &key);
}

ALWAYS_INLINE struct raw_key narrow_key(const struct block *block)
{
	return (struct raw_key){block->node, block->requested | block->usable << 16, block->traits};
}

ALWAYS_INLINE struct block narrow_block(const struct raw_key *key)
{
	return (struct block){key->node, key->traits, key->size & NARROW_MAX_BYTES,
	                      key->size >> 16};
}

ALWAYS_INLINE struct twin *twin_slot(struct ledger *ledger, uint32_t foreign_id)
{
	return &ledger->twins[foreign_id / (sizeof(struct raw_bucket) / RAW_ID_UNIT) %
	                      LEDGER_CACHE_SLOTS];
}

ALWAYS_INLINE bool bucket_is_own(const struct ledger *ledger, uint32_t id)
{
	return capture_chunks[id / CHUNK_IDS].owner == ledger->owner;
}

// 0 if it has yet to be looked up.
ALWAYS_INLINE uint32_t bucket_twin_at_hand(struct ledger *ledger, uint32_t foreign_id)
{
	const struct twin *twin = twin_slot(ledger, foreign_id);
	return twin->foreign_id == foreign_id ? twin->own_id : 0;
}

// This ledger's bucket with the same key as the given one.
ALWAYS_INLINE uint32_t bucket_own(struct ledger *ledger, uint32_t id)
{
	if (likely(bucket_is_own(ledger, id)))
		return id;
	return bucket_twin_at_hand(ledger, id) ?: bucket_twin_slow(ledger, id);
}

// The first change in an epoch saves the count that the peak saw.
ALWAYS_INLINE void bucket_begin_epoch(struct raw_bucket *bucket, uint32_t epoch)
{
	bucket->at_peak = bucket->live;
	signal_fence();
	bucket->epoch = epoch;
	signal_fence();
}

// Comes before a narrow bucket's live count changes. If it returns false, only bucket_count may
// make the change.
ALWAYS_INLINE bool bucket_prepare(struct raw_bucket *bucket, uint32_t epoch)
{
	if (likely(bucket->epoch == epoch))
		return true;
	if (unlikely(history_is_owed(bucket)))
		return false;
	bucket_begin_epoch(bucket, epoch);
	return true;
}

// Counts a block in or out of any of the ledger's own buckets. Each count is 1, -1 or 0.
void bucket_count(struct ledger *ledger, uint32_t id, struct block block, uint32_t epoch,
                  int allocated, int live);
// The bytes that a wide bucket adds up for the block.
void block_measure(struct block block, uint64_t bytes[RAW_MEASURES]);
void bucket_count_short_lived(struct ledger *ledger, uint32_t id);

// What is known of a live block, from its bucket.
ALWAYS_INLINE struct block block_describe(const void *address, uint32_t id)
{
	const struct raw_bucket *bucket = capture_record(id);
	return unlikely(bucket_is_wide(bucket)) ? wide_block_describe(address, &bucket->key)
	                                        : narrow_block(&bucket->key);
}
