// What a thread keeps between walks: its last stack, and the tables that name stacks.
#pragma once

#include "agent/stack/frames.h"
#include "agent/stack/stack_cache.h"
#include "agent/stack/stack_table.h"

// Stands for an FP on which no frame's place depends.
#define FP_UNNEEDED 1

struct stack_frame {
	uintptr_t sp;
	uintptr_t fp; // once kept, FP_UNNEEDED unless this frame or one outside it depends on it
	uintptr_t pc;
	struct known_frame *known;
	struct check *checks_end; // of this frame and all outside it
	// The rest is naming's.
	uint64_t set_hash;  // of the distinct return addresses up to here, in any order
	uint64_t path_hash; // the same for all paths that share a node
	uint32_t node;
};

struct walker {
	struct stack_cache cache;
	// These three lie end to end.
	struct stack_frame *kept;    // the last walk, outermost first, after a root at 0
	struct stack_frame *stepped; // the current one, innermost first
	struct check *checks;
	uint32_t depth;
	uint32_t hashed_depth; // the kept frames up to here have their paths
	uint32_t capacity;
	struct frame_table frames;
	uint64_t confirmed_ns; // when a deep stack was last found unchanged
	// The rest is naming's.
	struct stack_table stacks; // each variant of each whole stack
	struct name_cache paths;   // lets a new stack share the nodes of its outer frames
	struct appender nodes;
	uint32_t path_count;
	bool has_folded;
};
