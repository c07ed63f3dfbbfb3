// A heap that has been read, beside the buckets and types of its process.
#pragma once

#include "contents/globals.h"
#include "heap/heap.h"

#define NO_BUCKET UINT32_MAX

struct join {
	struct profile *profile;
	struct process *process;
	struct heap *heap;
	struct globals *globals;
	struct sites *sites;
	struct reading *reading;
	// Each bucket that has blocks in the heap has one entry in the reading's contents.
	uint32_t *entry_of_group; // NO_BUCKET for blocks that are in none
	GPtrArray *buckets;       // of the entries
	const bool *is_pool;      // for each entry
};

static inline struct bucket *join_bucket(const struct join *join, uint32_t group)
{
	uint32_t entry = join->entry_of_group[group];
	return entry == NO_BUCKET ? NULL : join->buckets->pdata[entry];
}

static inline struct bucket_contents *join_contents(const struct join *join, uint32_t entry)
{
	return &g_array_index(join->reading->contents, struct bucket_contents, entry);
}

// NULL unless the group's type is known.
static inline const struct typing *join_typing(const struct join *join, uint32_t group)
{
	const struct bucket *bucket = join_bucket(join, group);
	return bucket && bucket->typing && bucket->typing->type ? bucket->typing : NULL;
}

// The same for each group, for a pass over all blocks. The caller frees it.
static inline const struct typing **join_typings(const struct join *join)
{
	const struct typing **typings = g_new(const struct typing *, join->heap->groups->len + 1);
	for (guint i = 0; i < join->heap->groups->len; i++)
		typings[i] = join_typing(join, i);
	return typings;
}

// The steps of a join, in their order.

// Types the buckets that have no type, from vtable pointers and from typed pointers to them.
void pointer_types_spread(struct join *join);
void residence_find(struct join *join);
// Returns whether each entry's blocks are pools, for the caller to free.
bool *pools_find(const struct join *join);
void spare_find(struct join *join);
// Gives blocks without a type one whose members are their words.
void word_types_find(struct join *join);
void member_uses_find(struct join *join);
void node_counts_find(struct join *join);
// Returns each block's owner, for the caller to free.
uint32_t *owners_find(struct join *join);
// The flags are those that make a block a duplicate, for each entry.
void holdings_count(struct join *join, const uint32_t *owners, const uint8_t *duplicate_flags);
