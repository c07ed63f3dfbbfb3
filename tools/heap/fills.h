// Guesses, without types, how much of a block is in use. A guess is only counted here; it is
// believed later, if it holds for most blocks of the group and other evidence agrees.
#pragma once

#include "base/word_map.h"
#include "heap/heap.h"

// One thread's counts.
struct fills {
	GArray *counts; // struct fill_count
	struct word_map places;
};

// Neighbouring words of a block, of a stack or of globals.
struct words {
	const uint8_t *bytes;
	size_t count;
	uint32_t holder; // the block's group, or NO_GROUP
	uint64_t place;  // the first word's offset in the block, or else its address
};

// A block that one of the words points into.
struct target {
	uint64_t start;
	uint64_t size;
	uint32_t group;
	struct group_use *use;
	const struct group *facts;
};

// Smaller blocks have nothing to spare.
#define MIN_SPARING_BYTES 24
#define MAX_HEADER_BYTES 32
#define MISSES_BEFORE_GIVING_UP 32
#define MISSES_FOR_A_HIT 4
#define UNSAMPLED_TAILS (1 << 18)

static inline bool fills_is_promising(const struct search_tally *tally)
{
	return tally->misses <= MISSES_BEFORE_GIVING_UP + (uint64_t)MISSES_FOR_A_HIT * tally->hits;
}

// After the first so many turns, a search is made for a sample, at irregular steps. Returns how
// many turns this one stands for, or 0.
static inline uint32_t fills_take_turn(struct search_tally *tally, uint32_t unsampled)
{
	if (tally->turns++ != tally->next_turn)
		return 0;
	uint32_t chance = tally->turns * UINT64_C(0x9e3779b97f4a7c15) >> 40;
	uint32_t step = 1 + chance % (2 * (tally->turns / unsampled) + 1);
	tally->next_turn += step;
	return step;
}

// Whether each of the two searches below is still worth a call for a group.

static inline bool fills_want_pointers(const struct group *group, const struct group_use *use)
{
	return group->size >= MIN_SPARING_BYTES && fills_is_promising(&use->lengths);
}

static inline bool fills_want_header(const struct group *group, const struct group_use *use)
{
	return group->size >= 2 * MAX_HEADER_BYTES && fills_is_promising(&use->headers);
}

struct fills fills_new(void);
// Appends the counts to those of the heap.
void fills_finish(struct fills *fills, struct heap *heap);

// Looks for a length and a capacity around the pointer with that index.
void fills_try_pointer(struct fills *fills, const struct words *words, size_t index,
                       const struct target *target);
// Looks for them in the first words of a block, which is its own target.
void fills_try_header(struct fills *fills, const struct words *words, const struct target *block);
// Counts blocks whose bytes after the kept ones are a tail, or follow a NUL.
void fills_add_end(struct fills *fills, uint32_t group, enum fill_source source, uint64_t kept,
                   uint32_t blocks);

// Where the bytes start to be zero or to repeat one element; their count if they never do.
size_t fills_find_tail(const uint8_t *bytes, size_t count, struct group_use *use);
