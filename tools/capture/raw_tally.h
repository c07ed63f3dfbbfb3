// The buckets of a raw capture, as they are read and before they are added up.
#pragma once

#include "capture/raw_file.h"
#include "model/bucket.h"

#define TALLY_MARKS (RAW_TRAIT_ASKED | RAW_TRAIT_CARRY)

// One raw bucket, or the sum of those with one key.
struct tally {
	// As one little-endian word, these two are what tallies are sorted by.
	uint32_t size;
	uint32_t stack; // at first the node
	uint32_t traits;
	uint32_t wide; // 1 + an index into wide_bytes; 0 for a narrow bucket
	uint32_t id;   // in the capture
	uint32_t live;
	uint32_t at_peak;
	uint64_t allocated;
	uint64_t short_lived;
};

struct wide_bytes {
	uint64_t of[VIEW_COUNT][RAW_MEASURES];
};

struct tallies {
	const struct raw_header *header;
	GArray *tallies;
	GArray *wide_bytes;
};

struct tallies tallies_new(const struct raw_header *header);
void tallies_clear(struct tallies *all);
typedef struct tallies Tallies;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tallies, tallies_clear)

// A raw_bucket_visitor. Leaves out a bucket that says nothing.
bool tallies_add(void *all, uint32_t id, const struct raw_bucket *bucket,
                 const struct raw_byte_tally *bytes, GError **error);

static inline struct wide_bytes *wide_bytes_of(const struct tallies *all, const struct tally *tally)
{
	return &g_array_index(all->wide_bytes, struct wide_bytes, tally->wide - 1);
}
