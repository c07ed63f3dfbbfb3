// How to get from a frame to its caller. libunwind teaches it once for each return address.
#pragma once

#include "agent/system/compiler.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

enum unwind_rule_flag {
	RULE_FROM_FP = 1 << 0,  // the base is FP, and otherwise SP
	RULE_SAVES_FP = 1 << 1, // otherwise the caller's FP is this frame's
	// Signal frames and realigned stacks: the caller's SP is counted from a word in the frame.
	RULE_INDIRECT = 1 << 2,
	RULE_PC_INDIRECT = 1 << 3, // and so is the return address's slot
	RULE_FP_INDIRECT = 1 << 4, // and so is the saved FP's
	RULE_SIGNAL = 1 << 5,      // the caller was interrupted, and did not call
	RULE_OUTERMOST = 1 << 6,
	RULE_UNKNOWN = 1 << 7,
	// Unless this is set, both slots lie between the base and the caller's SP.
	RULE_UNUSUAL = 1 << 8,
	RULE_ANY_STACK = 1 << 9, // a signal handler may have had a stack of its own
};

// Offsets are from the base.
struct unwind_rule {
	int32_t sp_offset;       // the caller's SP
	int32_t pc_offset;       // the slot of the return address
	int32_t fp_offset;       // the slot of the caller's FP
	int16_t indirect_offset; // the slot of the word that RULE_INDIRECT counts from
	uint16_t flags;
};

bool unwind_rule_start(void);

// The object is the one that holds the call, or NULL. Needs a quiet locked section.
struct unwind_rule unwind_rule_learn(uintptr_t return_address, const struct dl_find_object *object);
