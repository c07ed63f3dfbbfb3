// Recognises a whole stack that has been walked before, without a single step. Most programs
// allocate from a few thousand stacks, over and over.
//
// A stack is the same if it starts at the same registers and every word that its walk read holds
// the same value. To find the one candidate, a trie looks only at words that tell known stacks
// apart.
#pragma once

#include "agent/stack/readable.h"

#include <stddef.h>

// A frame as it stands at one of its calls.
struct registers {
	uintptr_t pc;
	uintptr_t sp;
	uintptr_t fp;
};

// Stands for an FP on which no frame's place depends.
#define FP_UNNEEDED 1

// A word that a walk read, and what it held.
struct check {
	const uintptr_t *slot;
	uintptr_t value;
};

// Goes backwards from the end, which is outwards on the stack, and stops after the first change.
ALWAYS_INLINE const struct check *checks_confirm(const struct check *start, const struct check *end)
{
#define CHANGED(back) unlikely(*end[-back].slot != end[-back].value)
	for (; end >= start + 4; end -= 4)
		if (CHANGED(1) || CHANGED(2) || CHANGED(3) || CHANGED(4))
			break;
	while (end != start && !CHANGED(1))
		end--;
#undef CHANGED
	return end;
}

struct stack_name {
	uint32_t node;
	uint32_t bucket_hint; // the ledger's: the bucket that the stack used last, or 0
};

struct known_stack {
	struct registers start;
	struct stack_name name;
	size_t check_count;
	struct check checks[];
};

struct recall_branch {
	const struct known_stack *example; // any stack below it
	size_t deciding_check;             // in the example
};

// Leads to a branch if it names a word that decides, and otherwise to a stack.
struct recall_edge {
	uint64_t hash;
	const uintptr_t *deciding_slot;
	void *target;
};

struct recall {
	bool resting; // after too many misses
	uint32_t shift;
	uint32_t mask;
	struct recall_edge *edges;
	uint32_t edge_count;
	int32_t credit;
	uint32_t rest_walks;
	char *memory;
	size_t memory_bytes;
	size_t used_bytes;
};

void recall_clear(struct recall *recall);
// Forgets another thread's stacks, which may be gone.
void recall_adopt(struct recall *recall);
// After a miss and a walk.
void recall_learn(struct recall *recall, const struct registers *start, const struct check *checks,
                  uint32_t check_count, struct stack_name name);

ALWAYS_INLINE uint64_t recall_hash(uintptr_t from, uintptr_t word)
{
	return hash_word(word ^ hash_word(from));
}

// The edge with that hash, or the empty one where it belongs. A collision costs only a miss.
ALWAYS_INLINE struct recall_edge *recall_edge(const struct recall *recall, uint64_t hash)
{
	for (uint32_t index = hash >> recall->shift;; index = (index + 1) & recall->mask)
		if (likely(recall->edges[index].hash == hash) || !recall->edges[index].target)
			return &recall->edges[index];
}

ALWAYS_INLINE bool recall_starts_at(const struct known_stack *stack, struct registers at)
{
	return stack->start.pc == at.pc && stack->start.sp == at.sp &&
	       (stack->start.fp == FP_UNNEEDED || stack->start.fp == at.fp);
}

// Every slot that it reads lies in the thread's own stack, whichever stack is running.
ALWAYS_INLINE struct known_stack *recall_find(struct recall *recall, struct registers at)
{
	if (recall->resting)
		return NULL;
	const struct recall_edge *edge = recall_edge(recall, recall_hash(at.sp, at.pc));
	while (edge->deciding_slot)
		edge = recall_edge(recall,
		                   recall_hash((uintptr_t)edge->target, *edge->deciding_slot));
	struct known_stack *stack = edge->target;
	if (unlikely(!stack || !recall_starts_at(stack, at) ||
	             checks_confirm(stack->checks, stack->checks + stack->check_count) !=
	                     stack->checks))
		return NULL;
	recall->credit++;
	return stack;
}
