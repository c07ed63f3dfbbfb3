#include "agent/stack/name_cache.h"

#include "agent/system/pages.h"

#define FIRST_PAIRS 128
#define MAX_PAIRS (1 << HASH_PLACE_BITS)
#define GROWTH 4

static size_t pair_count(const struct name_cache *cache)
{
	return cache->pairs ? (size_t)cache->mask + 1 : 0;
}

ALWAYS_INLINE struct stack_name *put(struct name_cache *cache, struct stack_name name)
{
	struct stack_name *pair = name_cache_pair(cache, name.hash);
	pair[1] = pair[0];
	pair[0] = name;
	return pair;
}

static COLD bool resize(struct name_cache *cache, size_t count)
{
	struct name_cache old = *cache;
	void *pairs = pages_map_hash_table(count * sizeof *cache->pairs);
	if (!pairs)
		return false;
	cache->pairs = pairs;
	cache->mask = count - 1;
	for (size_t index = 0; index < pair_count(&old); index++)
		for (int way = 1; way >= 0; way--)
			if (old.pairs[index][way].hash)
				put(cache, old.pairs[index][way]);
	pages_unmap_table(old.pairs, pair_count(&old) * sizeof *old.pairs);
	return true;
}

bool name_cache_init(struct name_cache *cache)
{
	return resize(cache, FIRST_PAIRS);
}

struct stack_name *name_cache_add(struct name_cache *cache, struct stack_name name)
{
	if (pair_count(cache) < MAX_PAIRS && ++cache->added_count > pair_count(cache))
		resize(cache, GROWTH * pair_count(cache));
	return put(cache, name);
}
