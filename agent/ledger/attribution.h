// From a block and its caller's registers to a bucket, when the hot path has not found one.
#pragma once

#include "agent/ledger/buckets.h"
#include "agent/ledger/timeline.h"
#include "agent/stack/naming.h"
#include "agent/system/allocator.h"

// A stack has a name for each of its small buckets. Large sizes can be countless, so they share
// this variant, whose bucket is only the latest.
#define LARGE_VARIANT (LARGE_BYTES + 1)
// A mapping has no bucket, and its stack's name holds the node.
#define MAPPING_VARIANT (LARGE_BYTES + 2)

// For a request of at most LARGE_BYTES.
ALWAYS_INLINE uint64_t small_variant(size_t requested, size_t footprint, uint32_t traits)
{
	return requested + footprint * 2 * LARGE_BYTES + ((uint64_t)traits << 32);
}

ALWAYS_INLINE bool fits_bucket(struct block block, uint32_t id)
{
	struct raw_key key = narrow_key(&block);
	return block.usable <= NARROW_MAX_BYTES && bucket_matches(id, &key);
}

// The stack's name will lead to it for good, so it needs no place in the index of buckets.
ALWAYS_INLINE uint32_t add_small_bucket(struct ledger *ledger, struct block block)
{
	struct raw_bucket empty = {.key = narrow_key(&block)};
	return capture_append(&ledger->narrow_appender, &empty, sizeof empty);
}

// Skips the stack cache's guesses before that one. Returns 0 once recording has stopped.
ALWAYS_INLINE uint32_t attribute_block(struct ledger *ledger, struct block block,
                                       const struct registers *caller, int first_guess)
{
	struct walker *walker = &ledger->walker;
	bool bypassed = walker->cache.bypass_walks;
	bool small = block.requested <= LARGE_BYTES && block.usable <= NARROW_MAX_BYTES;
	uint64_t variant =
	        small ? small_variant(block.requested,
	                              allocator_footprint(block.usable, block.traits), block.traits)
	              : LARGE_VARIANT;
	struct stack_name *cached =
	        bypassed ? NULL
	                 : stack_cache_find_slow(&walker->cache, caller, variant, first_guess);
	struct stack_name *name = cached ?: walker_walk(walker, caller, variant);
	if (!name->id) {
		block.node = naming_add_node(walker);
		name->id =
		        small ? add_small_bucket(ledger, block) : bucket_for_block(ledger, block);
	} else if (small) {
		// Buckets lie in the order of their first use, which is often that of the next.
		__builtin_prefetch((const struct raw_bucket *)capture_record(name->id) + 2);
	} else {
		block.node = ((const struct raw_key *)capture_record(name->id))->node;
		if (!fits_bucket(block, name->id))
			name->id = bucket_for_block(ledger, block);
	}
	if (bypassed)
		walker->cache.bypass_walks--;
	else if (!cached && name->id)
		walker_remember(walker, caller, variant, name, timeline_allocation_count(ledger));
	return name->id;
}

// Returns the node.
ALWAYS_INLINE uint32_t attribute_mapping(struct ledger *ledger, const struct registers *caller)
{
	struct stack_name *name = walker_walk(&ledger->walker, caller, MAPPING_VARIANT);
	return name->id = name->id ?: naming_add_node(&ledger->walker);
}
