#include "agent/stack/stack_cache.h"

#include "agent/system/pages.h"
#include "agent/system/words.h"

// Starts small, as there is one for each thread.
#define FIRST_LISTS_BYTES (4 << 10)
#define MAX_LISTS_BYTES (256 << 10)
#define LISTS_BYTES_PER_GUESS_BYTE 4
// A ledger may be borrowed for a moment, and what it learnt would have to be cleared.
#define ADOPTED_BYPASS_WALKS 64
// The cache is judged after so many misses. Each bypass in a row is twice as long as the last.
#define TRIAL_MISSES 4096
#define LEAST_ALLOCATIONS_PER_MISS 10
#define FIRST_BYPASS_WALKS 16384
#define MAX_BYPASS_WALKS 524288

_Static_assert(FIRST_LISTS_BYTES >
                       2 * sizeof(struct slot_list) + SLOT_LIST_MAX_SLOTS * sizeof(int32_t),
               "any list fits");

static size_t guesses_bytes(size_t lists_bytes)
{
	return lists_bytes / LISTS_BYTES_PER_GUESS_BYTE;
}

static void use_all_guesses(struct stack_cache *cache)
{
	cache->guess_mask = guesses_bytes(cache->lists_bytes) / sizeof *cache->guesses - 1;
}

static bool resize(struct stack_cache *cache, size_t bytes)
{
	char *lists = pages_map_hash_table(bytes + guesses_bytes(bytes));
	if (!lists)
		return false;
	pages_unmap_table(cache->lists, cache->lists_bytes + guesses_bytes(cache->lists_bytes));
	cache->lists = lists;
	cache->lists_bytes = bytes;
	cache->used_bytes = sizeof(struct slot_list);
	cache->guesses = (void *)(lists + bytes);
	use_all_guesses(cache);
	return true;
}

bool stack_cache_init(struct stack_cache *cache)
{
	return resize(cache, FIRST_LISTS_BYTES) && name_cache_init(&cache->names);
}

// The names stay good, as their hashes do not depend on where a list is kept.
static void drop_lists(struct stack_cache *cache)
{
	if (cache->used_bytes > sizeof(struct slot_list))
		words_clear(cache->guesses, guesses_bytes(cache->lists_bytes));
	cache->used_bytes = sizeof(struct slot_list);
}

void stack_cache_forget(struct stack_cache *cache)
{
	drop_lists(cache);
	cache->salt = hash_word(cache->salt + 1);
	// No name will be found again, so they are no reason to grow.
	cache->names.added_count = 0;
}

void stack_cache_adopt(struct stack_cache *cache)
{
	drop_lists(cache);
	cache->bypass_walks = ADOPTED_BYPASS_WALKS;
}

static void put_first(uint32_t *guesses, uint32_t guess)
{
	if (guesses[0] != guess) {
		guesses[1] = guesses[0];
		guesses[0] = guess;
	}
}

struct stack_name *stack_cache_find_slow(struct stack_cache *cache, const struct registers *at,
                                         uint64_t variant, int first_guess)
{
	uint32_t *guesses = stack_cache_guesses(cache, at);
	for (int guess = first_guess; guess < STACK_CACHE_GUESSES; guess++) {
		struct stack_name *name = stack_cache_find(cache, at, variant, guess);
		if (name) {
			put_first(guesses, guesses[guess]);
			return name;
		}
	}
	return NULL;
}

static COLD void make_room(struct stack_cache *cache)
{
	if (cache->lists_bytes == MAX_LISTS_BYTES || !resize(cache, 4 * cache->lists_bytes))
		drop_lists(cache);
}

// Returns its place, or 0.
static uint32_t keep_list(struct stack_cache *cache, const struct registers *at,
                          const struct walk_reads *reads)
{
	size_t bytes = slot_list_bytes(reads);
	if (cache->used_bytes + bytes > cache->lists_bytes)
		make_room(cache);
	struct slot_list *list = (struct slot_list *)(cache->lists + cache->used_bytes);
	if (!bytes || !slot_list_fill(list, at->sp, reads, cache->salt))
		return 0;
	const uint32_t *guesses = stack_cache_guesses(cache, at);
	for (int guess = 0; guess < STACK_CACHE_GUESSES; guess++) {
		const struct slot_list *known = stack_cache_list(cache, guesses[guess]);
		if (known->hash == list->hash && known->sp == list->sp)
			return guesses[guess];
	}
	cache->used_bytes += bytes;
	return cache->used_bytes - bytes;
}

static void count_miss(struct stack_cache *cache, uint64_t allocation_number)
{
	if (!cache->miss_count++)
		cache->first_miss = allocation_number;
	if (cache->miss_count < TRIAL_MISSES)
		return;
	cache->miss_count = 0;
	if ((allocation_number - cache->first_miss) / TRIAL_MISSES >= LEAST_ALLOCATIONS_PER_MISS) {
		cache->last_bypass_walks = 0;
		return;
	}
	drop_lists(cache);
	// Even a look at an empty guess would miss the cache.
	cache->guess_mask = 0;
	if (cache->last_bypass_walks < MAX_BYPASS_WALKS)
		cache->last_bypass_walks = 2 * cache->last_bypass_walks ?: FIRST_BYPASS_WALKS;
	cache->bypass_walks = cache->last_bypass_walks;
}

void stack_cache_learn(struct stack_cache *cache, const struct registers *at,
                       const struct walk_reads *reads, uint64_t variant,
                       const struct stack_name *name, uint64_t allocation_number)
{
	use_all_guesses(cache);
	uint32_t guess = keep_list(cache, at, reads);
	if (guess) {
		put_first(stack_cache_guesses(cache, at), guess);
		uint64_t hash = slot_list_hash_stack(stack_cache_list(cache, guess), at, variant);
		if (!name_cache_find(&cache->names, hash))
			name_cache_add(&cache->names,
			               (struct stack_name){.hash = hash, .id = name->id});
	}
	count_miss(cache, allocation_number);
}
