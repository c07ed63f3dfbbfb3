#include "agent/stack/recall.h"

#include "agent/system/pages.h"
#include "agent/system/words.h"

// Starts small, as there is one for each thread.
#define FIRST_SHAPES_BYTES (4 << 10)
#define MAX_SHAPES_BYTES (256 << 10)
#define SHAPES_BYTES_PER_GUESS_BYTE 4
// A ledger may be borrowed for a moment, and what it learnt would have to be cleared.
#define ADOPTED_REST_WALKS 64
// Recall is judged after so many misses. Each rest in a row is twice as long as the last.
#define TRIAL_MISSES 4096
#define LEAST_ALLOCATIONS_PER_MISS 10
#define FIRST_REST_WALKS 16384
#define MAX_REST_WALKS 524288

_Static_assert(FIRST_SHAPES_BYTES > 2 * sizeof(struct shape) + SHAPE_MAX_SLOTS * sizeof(int32_t),
               "any shape fits");

static size_t guesses_bytes(size_t shapes_bytes)
{
	return shapes_bytes / SHAPES_BYTES_PER_GUESS_BYTE;
}

static void use_all_guesses(struct recall *recall)
{
	recall->guess_mask = guesses_bytes(recall->shapes_bytes) / sizeof *recall->guesses - 1;
}

static bool resize(struct recall *recall, size_t bytes)
{
	char *shapes = pages_map_hash_table(bytes + guesses_bytes(bytes));
	if (!shapes)
		return false;
	pages_unmap_table(recall->shapes,
	                  recall->shapes_bytes + guesses_bytes(recall->shapes_bytes));
	recall->shapes = shapes;
	recall->shapes_bytes = bytes;
	recall->used_bytes = sizeof(struct shape);
	recall->guesses = (void *)(shapes + bytes);
	use_all_guesses(recall);
	return true;
}

bool recall_init(struct recall *recall)
{
	return resize(recall, FIRST_SHAPES_BYTES) && name_cache_init(&recall->names);
}

// The names stay good, as their hashes do not depend on where a shape is kept.
static void drop_shapes(struct recall *recall)
{
	if (recall->used_bytes > sizeof(struct shape))
		words_clear(recall->guesses, guesses_bytes(recall->shapes_bytes));
	recall->used_bytes = sizeof(struct shape);
}

void recall_forget(struct recall *recall)
{
	drop_shapes(recall);
	recall->salt = hash_word(recall->salt + 1);
}

void recall_adopt(struct recall *recall)
{
	drop_shapes(recall);
	recall->resting_walks = ADOPTED_REST_WALKS;
}

static void put_first(uint32_t *guesses, uint32_t guess)
{
	if (guesses[0] != guess) {
		guesses[1] = guesses[0];
		guesses[0] = guess;
	}
}

struct stack_name *recall_find_slow(struct recall *recall, const struct registers *at,
                                    uint64_t variant, int first_guess)
{
	uint32_t *guesses = recall_guesses(recall, at);
	for (int guess = first_guess; guess < RECALL_GUESSES; guess++) {
		struct stack_name *name = recall_find(recall, at, variant, guess);
		if (name) {
			put_first(guesses, guesses[guess]);
			return name;
		}
	}
	return NULL;
}

static COLD void make_room(struct recall *recall)
{
	if (recall->shapes_bytes == MAX_SHAPES_BYTES || !resize(recall, 4 * recall->shapes_bytes))
		drop_shapes(recall);
}

// Returns its place, or 0.
static uint32_t keep_shape(struct recall *recall, const struct registers *at,
                           const struct walk *walk)
{
	size_t bytes = shape_bytes(walk);
	if (recall->used_bytes + bytes > recall->shapes_bytes)
		make_room(recall);
	struct shape *shape = (struct shape *)(recall->shapes + recall->used_bytes);
	if (!bytes || !shape_fill(shape, at->sp, walk, recall->salt))
		return 0;
	const uint32_t *guesses = recall_guesses(recall, at);
	for (int guess = 0; guess < RECALL_GUESSES; guess++) {
		const struct shape *known = recall_shape(recall, guesses[guess]);
		if (known->hash == shape->hash && known->sp == shape->sp)
			return guesses[guess];
	}
	recall->used_bytes += bytes;
	return recall->used_bytes - bytes;
}

static void count_miss(struct recall *recall, uint64_t allocation_number)
{
	if (!recall->miss_count++)
		recall->first_miss = allocation_number;
	if (recall->miss_count < TRIAL_MISSES)
		return;
	recall->miss_count = 0;
	if ((allocation_number - recall->first_miss) / TRIAL_MISSES >= LEAST_ALLOCATIONS_PER_MISS) {
		recall->last_rest_walks = 0;
		return;
	}
	drop_shapes(recall);
	// Even a look at an empty guess would miss the cache.
	recall->guess_mask = 0;
	if (recall->last_rest_walks < MAX_REST_WALKS)
		recall->last_rest_walks = 2 * recall->last_rest_walks ?: FIRST_REST_WALKS;
	recall->resting_walks = recall->last_rest_walks;
}

void recall_learn(struct recall *recall, const struct registers *at, const struct walk *walk,
                  uint64_t variant, const struct stack_name *name, uint64_t allocation_number)
{
	use_all_guesses(recall);
	uint32_t guess = keep_shape(recall, at, walk);
	if (guess) {
		put_first(recall_guesses(recall, at), guess);
		uint64_t hash = shape_hash_stack(recall_shape(recall, guess), at, variant);
		if (!name_cache_find(&recall->names, hash))
			name_cache_add(&recall->names,
			               (struct stack_name){hash, name->node, name->bucket});
	}
	count_miss(recall, allocation_number);
}
