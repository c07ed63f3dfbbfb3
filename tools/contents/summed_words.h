// What the summed words of some blocks say about a member that lies in them.
#pragma once

#include "heap/heap.h"
#include "model/type.h"

#define WORD_BITS 64
#define HALF_BITS 32

// The words of some blocks, each met so many rounds.
struct summed_words {
	const struct word_use *words;
	uint64_t period;
	uint64_t rounds;
	uint64_t instances; // fewer than the rounds where elements are spare
};

static inline const struct word_use *summed_word_at(const struct summed_words *summed, uint64_t bit)
{
	g_assert(summed->period);
	return &summed->words[bit / 8 % summed->period / WORD_BYTES];
}

static inline uint64_t mask_of(uint64_t bits)
{
	return bits < WORD_BITS ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
}

// The part of a library's container that is zero when it is empty, with its offset added to *bit;
// NULL for any other member.
const struct member *summed_find_length(const struct member *member, uint64_t *bit);

// In at most so many rounds, the member at that bit is not zero, null or empty.
uint64_t summed_count_used(const struct summed_words *summed, const struct member *member,
                           uint64_t bit);
// The member's bytes up to the end of the last word of it that is ever set.
uint64_t summed_reach_bytes(const struct summed_words *summed, const struct member *member,
                            uint64_t bit);
