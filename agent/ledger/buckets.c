#include "agent/ledger/buckets.h"

#include "agent/system/allocator.h"
#include "agent/system/shadow.h"

// A stack's first sizes above LARGE_BYTES get a bucket each; the rest share ranges.
#define LARGE_BYTES 1024
#define EXACT_LARGE_SIZES 1024

static uint64_t hash_bucket_id(uint32_t id)
{
	return bucket_hash(capture_record(id));
}

ALWAYS_INLINE bool wide_bucket_matches(uint32_t id, const void *key)
{
	return __builtin_memcmp(capture_record(id), key, sizeof(struct raw_key)) == 0 &&
	       bucket_is_wide(id);
}

bool buckets_init(struct ledger *ledger)
{
	ledger->narrow_appender = (struct appender){RAW_CHUNK_BUCKETS, ledger->owner, 0};
	ledger->wide_appender = (struct appender){RAW_CHUNK_WIDE_BUCKETS, ledger->owner, 0};
	return id_index_grow(&ledger->buckets, hash_bucket_id);
}

ALWAYS_INLINE uint32_t *find_slot(struct ledger *ledger, const struct raw_key *key, bool wide)
{
	return wide ? id_index_find(&ledger->buckets, bucket_hash(key), wide_bucket_matches, key)
	            : id_index_find(&ledger->buckets, bucket_hash(key), narrow_bucket_matches, key);
}

uint32_t bucket_for_key(struct ledger *ledger, struct raw_key key, bool wide)
{
	uint32_t *slot = find_slot(ledger, &key, wide);
	if (*slot)
		return id_index_id(slot);
	struct raw_wide_bucket empty = {.blocks.key = key};
	uint32_t id =
	        wide ? capture_append(&ledger->wide_appender, &empty, sizeof empty)
	             : capture_append(&ledger->narrow_appender, &empty.blocks, sizeof empty.blocks);
	id_index_add(&ledger->buckets, slot, bucket_hash(&key), id, hash_bucket_id);
	return id;
}

NOINLINE uint32_t bucket_for_block_slow(struct ledger *ledger, struct block block)
{
	if (block.requested <= LARGE_BYTES && block.usable <= NARROW_MAX_BYTES)
		return bucket_for_key(ledger, narrow_key(&block), false);

	bool wide = block.usable > NARROW_MAX_BYTES;
	struct raw_key wide_key = {block.node, block.requested, block.traits};
	if (allocator.is_glibc && raw_glibc_overhead(block.usable) == 16)
		wide_key.traits |= RAW_TRAIT_MAPPED;
	if (block.requested <= UINT32_MAX) {
		struct raw_key key = wide ? wide_key : narrow_key(&block);
		uint16_t *size_count =
		        &ledger->size_counts[(hash_word(block.node) >> 40) % LEDGER_SIZE_COUNTS];
		bool known = *find_slot(ledger, &key, wide);
		if (known || *size_count < EXACT_LARGE_SIZES || block.requested <= LARGE_BYTES) {
			*size_count += !known && *size_count < EXACT_LARGE_SIZES;
			return bucket_for_key(ledger, key, wide);
		}
	}
	wide_key.size = raw_range_of(block.requested);
	wide_key.traits |= RAW_TRAIT_RANGED;
	return bucket_for_key(ledger, wide_key, true);
}

NOINLINE uint32_t bucket_twin_slow(struct ledger *ledger, uint32_t foreign_id)
{
	const struct raw_key *key = capture_record(foreign_id);
	uint32_t id = bucket_for_key(ledger, *key, bucket_is_wide(foreign_id));
	*twin_slot(ledger, foreign_id) = (struct twin){foreign_id, id};
	return id;
}

COLD void bucket_carry_slow(struct ledger *ledger, uint32_t id, int allocated, int short_lived)
{
	struct raw_key key = *(const struct raw_key *)capture_record(id);
	key.traits |= RAW_TRAIT_CARRY;
	uint32_t carry_id = bucket_for_key(ledger, key, bucket_is_wide(id));
	if (!carry_id)
		return;
	struct raw_bucket *carry = capture_record(carry_id);
	carry->allocated += allocated;
	carry->short_lived += short_lived;
}

void wide_bucket_add_bytes(struct raw_wide_bucket *bucket, struct block block, uint32_t epoch,
                           int allocated, int live)
{
	const uint64_t amounts[RAW_MEASURES] = {
	        [RAW_REQUESTED] = block.requested,
	        [RAW_ROUND16] = round16(block.requested - raw_header_bytes(block.traits)),
	        [RAW_USABLE] = block.usable,
	};
	for (int measure = 0; measure < RAW_MEASURES; measure++) {
		struct raw_byte_tally *tally = &bucket->bytes[measure];
		if (bucket->blocks.epoch != epoch)
			tally->at_peak = tally->live;
		tally->allocated += allocated * amounts[measure];
		tally->live += live * amounts[measure];
	}
}

struct block wide_block_describe(const void *address, const struct raw_key *key)
{
	_Static_assert(LARGE_BYTES > SHADOW_SIZES_BYTES, "a wide bucket's blocks have room");
	struct block block = {
	        .node = key->node,
	        .traits = key->traits & ~(uint32_t)(RAW_TRAIT_MAPPED | RAW_TRAIT_RANGED),
	};
	shadow_load_sizes(address, &block.requested, &block.usable);
	return block;
}
