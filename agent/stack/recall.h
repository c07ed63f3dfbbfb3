// Recognises a whole stack that has been walked before. Its shape is nearly always the one that
// the last stack from the same PC and SP had, so recall hashes the stack by that shape and looks
// the hash up. A wrong guess gives a hash that is not known.
//
// A stack has a name for each variant, which is a number of the caller's choosing.
#pragma once

#include "agent/stack/name_cache.h"
#include "agent/stack/shape.h"

#define RECALL_GUESSES 2
// Odd, and small enough to be part of an instruction.
#define SP_FACTOR 0x4cf5ad49
#define START_FACTOR 0x61c88647

struct recall {
	// By a hash of PC and SP, the latest shapes, as offsets in their memory. At 0 is none.
	uint32_t (*guesses)[RECALL_GUESSES];
	char *shapes;
	uint32_t guess_mask;
	// Where many stacks are new, recall costs more than it saves, and rests for some walks.
	uint32_t resting_walks;
	struct name_cache names;
	uint32_t last_rest_walks;
	uint32_t miss_count;
	uint64_t first_miss; // of that count
	size_t shapes_bytes;
	size_t used_bytes;
	uint64_t salt;
};

bool recall_init(struct recall *recall);
// For when the same addresses may hold other code.
void recall_forget(struct recall *recall);
// Drops the shapes of another thread, whose stack may be gone.
void recall_adopt(struct recall *recall);
// Tries the guesses from that one on.
struct stack_name *recall_find_slow(struct recall *recall, const struct registers *at,
                                    uint64_t variant, int first_guess);
// After a miss, unless recall is resting. The number is that of the thread's latest allocation.
void recall_learn(struct recall *recall, const struct registers *at, const struct walk *walk,
                  uint64_t variant, const struct stack_name *name, uint64_t allocation_number);

ALWAYS_INLINE uint32_t *recall_guesses(const struct recall *recall, const struct registers *at)
{
	uint64_t hash = (at->pc + at->sp * SP_FACTOR) * START_FACTOR;
	return recall->guesses[hash_place(hash, recall->guess_mask)];
}

ALWAYS_INLINE const struct shape *recall_shape(const struct recall *recall, uint32_t guess)
{
	return (const struct shape *)(recall->shapes + guess);
}

ALWAYS_INLINE struct stack_name *
recall_find(const struct recall *recall, const struct registers *at, uint64_t variant, int guess)
{
	const struct shape *shape = recall_shape(recall, recall_guesses(recall, at)[guess]);
	if (unlikely(shape->sp != at->sp))
		return NULL;
	return name_cache_find(&recall->names, shape_hash_stack(shape, at, variant));
}
