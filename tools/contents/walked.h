// Reads a heap whose blocks the agent has not listed, or not all: it walks glibc's structures,
// gives each block a kind, and makes a bucket of each kind and size.
#pragma once

#include "heap/heap.h"
#include "resolve/resolver.h"

struct walk_terms {
	bool is_still; // a core, or a stopped process
	bool keeps_examples;
	// Only for a process that the agent samples, which keeps its own buckets:
	const struct heap *samples; // as agent_list_blocks() gives them
	GArray *own_ranges;
};

struct walked;

// Adds the mapped binaries to the profile, and opens those that can give types.
void walked_prepare(struct resolver *resolver, struct profile *profile,
                    const struct memory *memory);
// Does all that needs the memory. On another allocator there are no blocks, and a loss says so.
struct walked *walked_read(struct resolver *resolver, struct profile *profile,
                           struct process *process, struct memory *memory, struct walk_terms terms,
                           GError **error);
// Gives the process its reading, and frees the struct walked.
void walked_finish(struct walked *walked, bool has_moved);
