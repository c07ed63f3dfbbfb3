// What has been read of a run's processes so far. Any thread may add to it.
#pragma once

#include "heap/mapped.h"

// A heap is read again beside its program once it has grown by this part.
#define READING_GROWTH_PART 4

// What was read of one process image.
struct process_heaps {
	struct agent_identity identity;
	struct heap *heaps[2];    // by enum reading_moment; NULL where there is none
	struct account highest;   // where RSS was high at another moment
	char *refusal;            // why it could not be read, or NULL
	struct mapped *mapped[2]; // likewise; at their own peak
	// When an account was last taken for its RSS: that RSS, with the agent's, and when the next
	// may be.
	uint64_t accounted_bytes;
	gint64 account_due;
};

void process_heaps_free(struct process_heaps *heaps);

struct results *results_new(void);
// Frees the results, and returns their struct process_heaps.
GPtrArray *results_finish(struct results *results);

uint64_t results_largest_read(struct results *results, struct agent_identity identity);
// Before a paused reading. Frees what it will replace; returns false if it is needless. For a peak,
// which a higher one may replace in turn, sets *copy unless another process has the one copy.
bool results_make_way(struct results *results, struct agent_identity identity,
                      enum reading_moment moment, uint64_t footprint, struct memory **copy);
// The footprint of the one heap that is only a copy so far; 0 if there is none.
uint64_t results_find_copy(struct results *results, struct agent_identity *identity);
// Finishes its reading, unless a later one replaces it meanwhile. One thread at a time may call it.
void results_read_copy(struct results *results);
// Takes the heap.
void results_keep(struct results *results, struct agent_identity identity,
                  enum reading_moment moment, struct heap *heap);
void results_refuse(struct results *results, struct agent_identity identity, const GError *error);
void results_read_mappings(struct results *results, struct agent_identity identity,
                           const struct agent *agent, bool is_last, gint64 deadline);
// Takes an account if the RSS is clearly higher than at the last one.
void results_read_account(struct results *results, struct agent_identity identity,
                          const struct agent *agent, struct reading_terms terms);
