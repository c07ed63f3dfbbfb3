// Without the agent there are no sites, so each block is given a kind from what the heap itself
// shows: how the block begins, and what points at it.
#pragma once

#include "contents/globals.h"
#include "heap/heap.h"
#include "types/source_type.h"

struct block_kind {
	const struct typing *typing; // NULL for blocks that have only their holder in common
	struct source_type *source;  // of the typing's type, if debug info describes it
	uint8_t header_bytes;        // before an Objective-C object
	const char *declared;        // as in a group
};

#define NO_KIND 0

struct block_kinds {
	struct profile *profile;
	struct globals *globals;
	GArray *all; // struct block_kind
};

static inline struct block_kind *block_kind(const struct block_kinds *kinds, uint32_t index)
{
	return &g_array_index(kinds->all, struct block_kind, index);
}

static inline uint32_t block_kinds_add(struct block_kinds *kinds, struct block_kind kind)
{
	return g_array_append_val(kinds->all, kind)->len - 1;
}

// glibc rounds a request up to this, and adds a step where the remainder would be too small to use.
#define GLIBC_STEP_BYTES 16
#define GLIBC_MIN_USABLE_BYTES 24
#define GLIBC_MIN_MAPPED_BYTES 4072

static inline uint64_t least_usable_bytes(uint64_t request)
{
	return MAX(((request + WORD_BYTES - 1) | (GLIBC_STEP_BYTES - 1)) + 1 - WORD_BYTES,
	           GLIBC_MIN_USABLE_BYTES);
}

// A block in an arena has an odd number of words. A mapped one is rounded up to pages.
static inline bool may_be_mapped(uint64_t usable)
{
	return usable >= GLIBC_MIN_MAPPED_BYTES &&
	       (usable % GLIBC_STEP_BYTES == 0 || (usable + 3 * WORD_BYTES) % 4096 == 0);
}

// By how much the request for a block may have been smaller.
static inline uint64_t rounding_limit_bytes(uint64_t usable, uint64_t page_bytes)
{
	return 2 * GLIBC_STEP_BYTES - 1 + (may_be_mapped(usable) ? page_bytes : 0);
}

static inline bool request_fits(uint64_t request, uint64_t usable, uint64_t page_bytes)
{
	return request <= usable && (usable - request <= rounding_limit_bytes(usable, page_bytes) ||
	                             usable <= least_usable_bytes(request) + GLIBC_STEP_BYTES);
}
