// A walk is decided by the registers that it starts at and by the words that it reads. Where those
// words lie is the stack's shape. Given the shape, a stack can be hashed without a single step:
// the loads are independent, and no branch depends on them.
#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SHAPE_GROUP_SLOTS 4
#define SHAPE_MAX_SLOTS 512

// A frame as it stands at one of its calls.
struct registers {
	uintptr_t pc;
	uintptr_t sp;
	uintptr_t fp;
};

// A word that a walk read, and what it held.
struct check {
	const uintptr_t *slot;
	uintptr_t value;
};

// All that a walk depended on, besides PC and SP.
struct walk {
	const struct check *checks;
	const struct check *checks_end;
	bool needs_fp;
};

// Every slot lies in the thread's own stack, so it can be read whichever stack is running.
struct shape {
	uintptr_t sp;
	uintptr_t fp_mask; // 0 unless a frame's place depends on the FP that the walk starts with
	uint64_t hash;
	const int32_t *end;
	int32_t offsets[]; // from SP, in whole groups
};

// 0 if the walk was too long or too short to have a shape.
size_t shape_bytes(const struct walk *walk);
// Returns false if a slot is outside the thread's own stack. The salt goes into every hash.
bool shape_fill(struct shape *shape, uintptr_t sp, const struct walk *walk, uint64_t salt);

// Odd, unrelated, and small enough to be part of an instruction.
enum {
	SP_FACTOR = 0x4cf5ad49,
	START_FACTOR = 0x61c88647,
	FP_FACTOR = 0x5851f42d,
	VARIANT_FACTOR = 0x7feb352d,
	FIRST_FACTOR = 0x6c078965,
	SECOND_FACTOR = 0x45d9f3b7,
	THIRD_FACTOR = 0x7a646e4d,
	GROUP_FACTOR = 0x5bd1e995,
};

ALWAYS_INLINE uint64_t hash_start(const struct registers *at)
{
	return (at->pc + at->sp * SP_FACTOR) * START_FACTOR;
}

// For registers with the shape's SP. Within a group, no multiplication waits for another.
ALWAYS_INLINE uint64_t shape_hash_stack(const struct shape *shape, const struct registers *at,
                                        uint64_t variant)
{
	uint64_t hash = shape->hash + hash_start(at) + (at->fp & shape->fp_mask) * FP_FACTOR +
	                variant * VARIANT_FACTOR;
	const int32_t *offset = shape->offsets;
	do {
#define WORD(index) *(const uintptr_t *)(at->sp + offset[index])
		uint64_t group = WORD(0) * FIRST_FACTOR + WORD(1) * SECOND_FACTOR +
		                 WORD(2) * THIRD_FACTOR + WORD(3);
#undef WORD
		hash = (hash + group) * GROUP_FACTOR;
	} while ((offset += SHAPE_GROUP_SLOTS) != shape->end);
	return hash;
}
