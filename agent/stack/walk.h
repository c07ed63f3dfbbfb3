// Names the current stack, stepping only through the frames that changed since the last time.
#pragma once

#include "agent/stack/tree.h"

// A frame as it stands at one of its calls.
struct registers {
	uintptr_t pc;
	uintptr_t sp;
	uintptr_t fp;
};

// Those of the function that called the one this is inlined into.
ALWAYS_INLINE struct registers registers_of_caller(void)
{
	return (struct registers){
	        .pc = (uintptr_t)__builtin_return_address(0),
	        .sp = (uintptr_t)__builtin_dwarf_cfa(),
	        .fp = *(uintptr_t *)__builtin_frame_address(0),
	};
}

struct stepped_frame {
	uintptr_t sp;
	uintptr_t fp;
	struct known_frame *known;
};

struct kept_frame {
	struct stepped_frame at;
	uint32_t node;
	uint32_t check_count : 31; // of this frame and all outside it
	uint32_t needs_fp : 1;     // FP decides where this frame or one outside it lies
};

// A word that a walk read, and what it held.
struct check {
	const uintptr_t *slot;
	uintptr_t value;
};

struct walker {
	struct kept_frame *kept; // the last stack, outermost first, after a root at 0
	struct check *checks;
	struct stepped_frame *stepped; // the current walk, innermost first
	uint32_t depth;
	uint32_t capacity;
	struct frame_table frames;
	struct tree tree;
};

bool walker_init(struct walker *walker);
void walker_forget_unloaded(struct walker *walker);
// The id of the stack's node.
uint32_t walker_walk(struct walker *walker, uintptr_t pc, uintptr_t sp, uintptr_t fp);
