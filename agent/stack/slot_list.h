// A walk is decided by the registers that it starts at and by the words that it reads. Given a list
// of the slots that hold those words, a stack can be hashed without a single step: the loads are
// independent, and no branch depends on them.
#pragma once

#include "agent/system/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SLOT_LIST_GROUP_SLOTS 4
#define SLOT_LIST_MAX_SLOTS 512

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
struct walk_reads {
	const struct check *checks;
	const struct check *checks_end;
	bool needs_fp;
};

// Every slot lies in the thread's own stack, so it can be read whichever stack is running.
struct slot_list {
	uintptr_t sp;
	uintptr_t fp_mask; // 0 unless a frame's place depends on the FP that the walk starts with
	uint64_t hash;
	const int32_t *end;
	int32_t offsets[]; // from SP, in whole groups
};

// 0 if the walk was too long or too short to have a list.
size_t slot_list_bytes(const struct walk_reads *reads);
// Returns false if a slot is outside the thread's own stack. The salt goes into every hash.
bool slot_list_fill(struct slot_list *list, uintptr_t sp, const struct walk_reads *reads,
                    uint64_t salt);

// Small enough to be part of an instruction. Two words cancel out only if one moves by a multiple
// of it; with three such factors, nearby return addresses could.
#define PAIR_FACTOR 0x7a646e4d

// For registers with the list's SP. The count waits for the result, so the words go in pairs, and
// in two chains that overlap.
ALWAYS_INLINE uint64_t slot_list_hash_stack(const struct slot_list *list,
                                            const struct registers *at, uint64_t variant)
{
	uint64_t even = hash_word(at->pc * PAIR_FACTOR + (at->fp & list->fp_mask));
	uint64_t odd = hash_word(variant) + list->hash;
	const int32_t *offset = list->offsets;
	do {
#define WORD(index) *(const uintptr_t *)(at->sp + offset[index])
		even = hash_word(even + (WORD(0) * PAIR_FACTOR + WORD(1)));
		odd = hash_word(odd + (WORD(2) * PAIR_FACTOR + WORD(3)));
#undef WORD
	} while ((offset += SLOT_LIST_GROUP_SLOTS) != list->end);
	return even + (odd << 32 | odd >> 32);
}
