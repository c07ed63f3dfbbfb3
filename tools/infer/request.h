// All that is known of the blocks of one size that came one way: the clues of every receiver.
#pragma once

#include "infer/receiver.h"

// A clue, placed in the whole block.
struct placed_clue {
	const struct clue *clue;
	const struct receiver *receiver;
	struct source_type *type; // complete, and without array dimensions
	int64_t offset;           // OFFSET_UNKNOWN when unknown
	bool conditional;
};

#define OFFSET_UNKNOWN (-1)

struct request {
	const struct receiver *last;
	uint64_t requested;
	bool is_range; // requested is only the largest of many sizes
	GArray *clues;
	GPtrArray *readers; // struct type_reader of the frames with debug info, innermost first
};

#define FOR_EACH_CLUE(name, request) \
	for (const struct placed_clue *name = (void *)(request)->clues->data; \
	     name && \
	     name < &g_array_index((request)->clues, struct placed_clue, (request)->clues->len); \
	     name++)

// Fills in the clues and readers.
void request_open(struct request *request);
void request_close(struct request *request);
// The records that begin with type, in all of the request's binaries. The caller frees the array.
GPtrArray *request_extensions(const struct request *request, struct source_type *type);

// Whether a field keeps a pointer to records that begin a few bytes into the block.
bool clue_skips_header(const struct placed_clue *placed);
