// A guess at the part of a bucket's blocks that is in use, and the bucket that it is about.
#pragma once

#include "base/word_map.h"
#include "contents/join.h"

// A hash table needs free slots, and looks like any other array.
#define MAX_TABLE_FILL 0.4

// The counts of one guess for one bucket, by rising size.
struct guess {
	const struct fill_count *counts;
	size_t count;
	uint64_t blocks;
	uint64_t kept_bytes;
};

struct subject {
	struct join *join;
	const struct bucket *bucket;
	struct bucket_contents *contents;
	struct word_map *names; // for count_name_of()
	struct guess tails, texts;
};

static inline bool is_sparse(const struct subject *subject, const struct guess *guess)
{
	return (double)guess->kept_bytes <=
	       MAX_TABLE_FILL * (double)(guess->blocks * subject->bucket->min_requested);
}
