// The counts of a capture. There may be millions of buckets, so they are kept small.
#pragma once

#include "common/raw_format.h"

#include <stdbool.h>
#include <stddef.h>

enum view {
	VIEW_PEAK,
	VIEW_EXIT,
	VIEW_TOTAL,
	VIEW_COUNT
};

// The heap is read for the first two.
#define READ_VIEWS VIEW_TOTAL

struct amount {
	uint64_t blocks;
	uint64_t requested_bytes;
	uint64_t round16_bytes;
	uint64_t usable_bytes;
	uint64_t overhead_bytes;
};

// Blocks of one process with the same stack, size and type. Amounts are scaled if sampled.
struct bucket {
	uint32_t stack;
	uint32_t alignment;     // asked for; 0 for malloc's own
	uint64_t min_requested; // equal unless the agent had to merge sizes
	uint64_t max_requested;
	const struct typing *typing; // NULL when nothing is known
	uint8_t header_bytes;        // the Objective-C runtime's hidden header
	bool resized : 1;            // came from realloc
	bool asked : 1;              // malloc_size was called on one: slack may be in use
	bool taggable : 1;           // Apple would keep it in a tagged pointer
	bool unsized : 1;            // the request is not known, and stands at its largest
	// Of a process's mappings, which have the amounts of mapping_amount():
	bool is_mapping : 1;
	uint8_t read_views : READ_VIEWS; // a bit for each view whose resident bytes are known
	// Of each block, unless the bucket is irregular:
	uint16_t overhead_bytes;
	uint32_t slack_bytes;
	uint64_t short_lived_blocks;
	uint64_t blocks[VIEW_COUNT];
	// 1 + the index of its entry in the contents of each reading; 0 for none. Others may share
	// it.
	uint32_t contents[READ_VIEWS];
	// By view, where the amounts are not multiples of one block's; else NULL. The bucket owns
	// it.
	struct amount *irregular;
};

// The amount of that many blocks of the bucket's smallest request.
static inline struct amount bucket_regular_amount(const struct bucket *bucket, uint64_t blocks,
                                                  uint64_t slack, uint64_t overhead)
{
	uint64_t requested = bucket->min_requested;
	return (struct amount){blocks, blocks * requested,
	                       blocks * round16(requested - bucket->header_bytes),
	                       blocks * (requested + slack), blocks * overhead};
}

// Mappings cost what is resident, or for all that is known their whole size.
static inline struct amount mapping_amount(uint64_t mappings, uint64_t bytes, uint64_t cost_bytes)
{
	return (struct amount){mappings, bytes, bytes, cost_bytes, 0};
}

static inline struct amount bucket_amount(const struct bucket *bucket, enum view view)
{
	return bucket->irregular
	               ? bucket->irregular[view]
	               : bucket_regular_amount(bucket, bucket->blocks[view], bucket->slack_bytes,
	                                       bucket->overhead_bytes);
}

// The requests and the hidden header must have been set.
void bucket_set_amounts(struct bucket *bucket, const struct amount amounts[VIEW_COUNT]);
// Both have the same requests and hidden header.
void bucket_add_counts(struct bucket *sum, const struct bucket *bucket);
struct bucket bucket_copy(const struct bucket *bucket);
// Frees what the bucket owns.
void bucket_clear(void *bucket);

// A loop over scattered buckets starts to fetch the one that is so many steps ahead.
#define BUCKETS_AHEAD 12

static inline void bucket_prefetch(const struct bucket *bucket)
{
	const size_t line_bytes = 64;
	for (size_t offset = 0; offset < sizeof(*bucket); offset += line_bytes)
		__builtin_prefetch((const char *)bucket + offset);
}

// The chance that sampling recorded one of the blocks, of which there is at least one.
double amount_sample_probability(const struct amount *amount, uint64_t sample_bytes);
