// The frames that a block passes through on its way out from the allocator. Stacks that agree that
// far share their links, so each distinct way is judged once.
#pragma once

#include "infer/trail.h"

struct link {
	struct link *inner; // the frame that handed the block over; NULL for the first
	uint32_t location;
	const struct trail *trail;
	// Of the pointer that this frame received:
	int64_t offset;
	bool offset_unknown;
	bool conditional;
	bool retained;
	bool is_last;
	bool is_informed;            // a frame so far has debug info or says something without it
	uint64_t largest_type_bytes; // among the clues so far
	unsigned idle_frames;        // since that grew
	// Of the requests that came this way:
	uint64_t min_requested;
	uint64_t max_requested;
	const uint64_t *least_class_bytes; // over all links that store the same vtable pointer
	uint64_t size_step;                // divides the difference of any two
};

struct chains;

// binaries maps each module that was opened to its struct binary.
struct chains *chains_new(const struct profile *profile, GHashTable *binaries);
void chains_free(struct chains *chains);
// The outermost link of the bucket's stack, or NULL. Counts the bucket's size in all of its links.
const struct link *chains_add(struct chains *chains, const struct bucket *bucket);
