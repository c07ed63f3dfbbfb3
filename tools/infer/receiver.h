// The frames that receive a block on its way out from the allocator. Stacks that agree that far
// share their receivers, so each distinct way is judged once.
#pragma once

#include "code/code_set.h"
#include "infer/usage.h"

struct receiver {
	struct receiver *inner; // the frame that handed the block over; NULL for the first
	uint32_t location;
	const struct usage *usage;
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
	const uint64_t *least_class_bytes; // over all receivers that store the same vtable pointer
	uint64_t size_step;                // divides the difference of any two
};

struct receivers;

struct receivers *receivers_new(const struct profile *profile, struct code_set *codes);
void receivers_free(struct receivers *receivers);
// The outermost receiver of the bucket's stack, or NULL. Counts the bucket's size in all of its
// receivers.
const struct receiver *receivers_add(struct receivers *receivers, const struct bucket *bucket);
