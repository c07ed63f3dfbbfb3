// The counters. A narrow bucket holds blocks of one exact size, under 64 KiB, and counts only
// blocks. Any other is wide, and adds up bytes too.
#pragma once

#include "agent/ledger/ledger.h"

#define NARROW_MAX_BYTES UINT16_MAX

// A block as the buckets see it.
struct block {
	uint32_t node;
	uint32_t traits;
	size_t requested;
	size_t usable;
};

bool buckets_init(struct ledger *ledger);
// These three return a bucket's id, or 0 once recording has stopped.
uint32_t bucket_for_key(struct ledger *ledger, struct raw_key key, bool wide);
uint32_t bucket_for_block_slow(struct ledger *ledger, struct block block);
uint32_t bucket_twin_slow(struct ledger *ledger, uint32_t foreign_id);
struct block wide_block_describe(const void *address, const struct raw_key *key);
// Notes that a 32-bit counter has wrapped around, upwards or downwards.
void bucket_carry_slow(struct ledger *ledger, uint32_t id, int allocated, int short_lived);

ALWAYS_INLINE bool bucket_is_wide(uint32_t id)
{
	return capture_chunks[id / CHUNK_IDS].kind == RAW_CHUNK_WIDE_BUCKETS;
}

ALWAYS_INLINE uint64_t bucket_hash(const struct raw_key *key)
{
	return hash_word(((uint64_t)key->size << 32 | key->node) +
	                 key->traits * UINT64_C(0x85ebca6b));
}

ALWAYS_INLINE bool narrow_bucket_matches(uint32_t id, const void *key)
{
	return __builtin_memcmp(capture_record(id), key, sizeof(struct raw_key)) == 0 &&
	       !bucket_is_wide(id);
}

ALWAYS_INLINE struct raw_key narrow_key(const struct block *block)
{
	return (struct raw_key){block->node, block->requested | block->usable << 16, block->traits};
}

ALWAYS_INLINE size_t narrow_requested(const struct raw_key *key)
{
	return key->size & NARROW_MAX_BYTES;
}

ALWAYS_INLINE size_t narrow_usable(const struct raw_key *key)
{
	return key->size >> 16;
}

// 0 if there is none.
ALWAYS_INLINE uint32_t bucket_find_narrow(const struct ledger *ledger, struct raw_key key)
{
	return id_index_id(
	        id_index_find(&ledger->buckets, bucket_hash(&key), narrow_bucket_matches, &key));
}

ALWAYS_INLINE struct twin *twin_slot(struct ledger *ledger, uint32_t foreign_id)
{
	return &ledger->twins[foreign_id / (sizeof(struct raw_bucket) / RAW_ID_UNIT) %
	                      LEDGER_CACHE_SLOTS];
}

// This ledger's bucket with the same key as the given one.
ALWAYS_INLINE uint32_t bucket_own(struct ledger *ledger, uint32_t id)
{
	if (likely(capture_chunks[id / CHUNK_IDS].owner == ledger->owner))
		return id;
	const struct twin *twin = twin_slot(ledger, id);
	return likely(twin->foreign_id == id) ? twin->own_id : bucket_twin_slow(ledger, id);
}

ALWAYS_INLINE uint32_t bucket_for_block(struct ledger *ledger, const struct block *block)
{
	uint32_t id = block->usable <= NARROW_MAX_BYTES
	                      ? bucket_find_narrow(ledger, narrow_key(block))
	                      : 0;
	return likely(id) ? id : bucket_for_block_slow(ledger, *block);
}

// The first change in an epoch saves the count that the peak saw.
ALWAYS_INLINE void bucket_add_live(struct raw_bucket *bucket, uint32_t epoch, int blocks)
{
	uint32_t live = bucket->live, stale = -(uint32_t)(bucket->epoch != epoch);
	bucket->at_peak ^= (bucket->at_peak ^ live) & stale;
	signal_fence();
	bucket->epoch = epoch;
	signal_fence();
	bucket->live = live + blocks;
}

void wide_bucket_add_bytes(struct raw_wide_bucket *bucket, struct block block, uint32_t epoch,
                           int allocated, int live);

// Counts a block in or out of one of the ledger's own buckets. Each count is 1, -1 or 0.
ALWAYS_INLINE void bucket_count(struct ledger *ledger, uint32_t id, const struct block *block,
                                uint32_t epoch, int allocated, int live)
{
	struct raw_bucket *bucket = capture_record(id);
	if (unlikely(bucket_is_wide(id)))
		wide_bucket_add_bytes((struct raw_wide_bucket *)bucket, *block, epoch, allocated,
		                      live);
	bucket_add_live(bucket, epoch, live);
	if (allocated &&
	    unlikely((bucket->allocated += allocated) == (allocated > 0 ? 0 : UINT32_MAX)))
		bucket_carry_slow(ledger, id, allocated, 0);
}

ALWAYS_INLINE void bucket_count_short_lived(struct ledger *ledger, uint32_t id, bool short_lived)
{
	struct raw_bucket *bucket = capture_record(id);
	if (unlikely(
	            __builtin_add_overflow(bucket->short_lived, short_lived, &bucket->short_lived)))
		bucket_carry_slow(ledger, id, 0, 1);
}

// What is known of a live block, from its bucket.
ALWAYS_INLINE struct block block_describe(const void *address, uint32_t id)
{
	const struct raw_key *key = capture_record(id);
	if (unlikely(bucket_is_wide(id)))
		return wide_block_describe(address, key);
	return (struct block){key->node, key->traits, narrow_requested(key), narrow_usable(key)};
}
