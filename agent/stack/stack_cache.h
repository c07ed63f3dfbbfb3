// Recognises a whole stack that has been walked before. Its slot list is nearly always that of the
// last stack from the same PC and SP, so the cache hashes the words in those slots and looks the
// hash up. A wrong guess gives a hash that is not known.
//
// A stack has a name for each variant, which is a number of the caller's choosing.
#pragma once

#include "agent/stack/name_cache.h"
#include "agent/stack/slot_list.h"

#define STACK_CACHE_GUESSES 2
// Odd, and small enough to be part of an instruction.
#define SP_FACTOR 0x4cf5ad49
#define START_FACTOR 0x61c88647

struct stack_cache {
	// By a hash of PC and SP, the latest lists, as offsets in their memory. At 0 is none.
	uint32_t (*guesses)[STACK_CACHE_GUESSES];
	char *lists;
	uint32_t guess_mask;
	// Where many stacks are new, the cache costs more than it saves, and is bypassed for a
	// while.
	uint32_t bypass_walks;
	struct name_cache names;
	uint32_t last_bypass_walks;
	uint32_t miss_count;
	uint64_t first_miss; // of that count
	size_t lists_bytes;
	size_t used_bytes;
	uint64_t salt;
};

bool stack_cache_init(struct stack_cache *cache);
// For when the same addresses may hold other code.
void stack_cache_forget(struct stack_cache *cache);
// Drops the lists of another thread, whose stack may be gone.
void stack_cache_adopt(struct stack_cache *cache);
// Tries the guesses from that one on.
struct stack_name *stack_cache_find_slow(struct stack_cache *cache, const struct registers *at,
                                         uint64_t variant, int first_guess);
// After a miss, unless the cache is bypassed. The number is that of the thread's latest allocation.
void stack_cache_learn(struct stack_cache *cache, const struct registers *at,
                       const struct walk_reads *reads, uint64_t variant,
                       const struct stack_name *name, uint64_t allocation_number);

ALWAYS_INLINE uint32_t *stack_cache_guesses(const struct stack_cache *cache,
                                            const struct registers *at)
{
	uint64_t hash = (at->pc + at->sp * SP_FACTOR) * START_FACTOR;
	return cache->guesses[hash_place(hash, cache->guess_mask)];
}

ALWAYS_INLINE const struct slot_list *stack_cache_list(const struct stack_cache *cache,
                                                       uint32_t guess)
{
	return (const struct slot_list *)(cache->lists + guess);
}

ALWAYS_INLINE struct stack_name *stack_cache_find(const struct stack_cache *cache,
                                                  const struct registers *at, uint64_t variant,
                                                  int guess)
{
	const struct slot_list *list =
	        stack_cache_list(cache, stack_cache_guesses(cache, at)[guess]);
	if (unlikely(list->sp != at->sp))
		return NULL;
	return name_cache_find(&cache->names, slot_list_hash_stack(list, at, variant));
}
