#include "heap/duplicates.h"

#include "base/huge_pages.h"

#define BATCH_BLOCKS 256
#define BLOCKS_AHEAD 24

// A slot is 1 + a block, under as many bits of its hash as there is room for.
struct table {
	uint32_t *slots;
	size_t size;
	uint32_t block_mask;
};

// The sets have a bit for each block.

static uint64_t *set_new(const struct heap *heap)
{
	return g_new0(uint64_t, heap->block_count / 64 + 1);
}

static bool set_has(const uint64_t *set, uint32_t block)
{
	return set[block / 64] >> block % 64 & 1;
}

static void set_add_if(uint64_t *set, uint32_t block, bool condition)
{
	set[block / 64] |= (uint64_t)condition << block % 64;
}

static size_t slot_of(const struct table *table, uint64_t hash)
{
	return (size_t)((unsigned __int128)hash * table->size >> 64);
}

// False if an earlier block has its hash.
static bool add_block(const struct table *table, const uint64_t *hashes, uint32_t block)
{
	uint32_t tag = (uint32_t)hashes[block] & ~table->block_mask;
	size_t slot = slot_of(table, hashes[block]);
	for (uint32_t held; (held = table->slots[slot]);
	     slot = slot + 1 < table->size ? slot + 1 : 0)
		if ((held & ~table->block_mask) == tag &&
		    hashes[(held & table->block_mask) - 1] == hashes[block])
			return false;
	table->slots[slot] = tag | (block + 1);
	return true;
}

static void add_batch(struct heap *heap, const struct table *table, const uint32_t *batch,
                      uint32_t count, uint8_t flag)
{
	for (uint32_t i = 0; i < count + BLOCKS_AHEAD; i++) {
		if (i < count)
			__builtin_prefetch(&table->slots[slot_of(table, heap->hashes[batch[i]])]);
		if (i < BLOCKS_AHEAD || add_block(table, heap->hashes, batch[i - BLOCKS_AHEAD]))
			continue;
		uint32_t block = batch[i - BLOCKS_AHEAD];
		struct group *group = heap_group_of(heap, block);
		group->duplicates += flag == BLOCK_DUPLICATE;
		group->text_duplicates += !(heap->flags[block] & BLOCK_DUPLICATE);
		heap->flags[block] |= flag;
	}
}

static void flag_copies(struct heap *heap, const uint64_t *candidates, uint8_t flag)
{
	size_t words = heap->block_count / 64 + 1, members = 0;
	for (size_t i = 0; i < words; i++)
		members += (size_t)__builtin_popcountll(candidates[i]);
	g_autofree uint32_t *slots = HUGE_NEW0(uint32_t, members + members / 2 + 1);
	struct table table = {slots, members + members / 2 + 1,
	                      (uint32_t)((UINT64_C(1) << g_bit_storage(heap->block_count)) - 1)};
	for (size_t i = 0; i < words;) {
		uint32_t batch[BATCH_BLOCKS + 64], count = 0;
		for (; i < words && count < BATCH_BLOCKS; i++)
			for (uint64_t bits = candidates[i]; bits; bits &= bits - 1)
				batch[count++] =
				        (uint32_t)(64 * i) + (uint32_t)__builtin_ctzll(bits);
		add_batch(heap, &table, batch, count, flag);
	}
}

// The blocks that two or more pointers in the heap lead to.
static uint64_t *find_shared(const struct heap *heap)
{
	g_autofree uint64_t *seen = set_new(heap);
	uint64_t *shared = set_new(heap);
	for (uint32_t i = 0; i < heap->edge_count; i++) {
		uint32_t target = heap->edges[i].target;
		set_add_if(shared, target, set_has(seen, target));
		set_add_if(seen, target, true);
	}
	return shared;
}

// A copy would have the same pointers. That rules out most nodes, for far less than a look-up in
// the table costs.
static bool has_own_target(const struct heap *heap, const uint64_t *shared, uint32_t block)
{
	for (uint32_t i = heap->first_edges[block]; i < heap->first_edges[block + 1]; i++)
		if (!set_has(shared, heap->edges[i].target) &&
		    heap->edges[i].word * (uint64_t)WORD_BYTES >=
		            heap_group_of(heap, block)->header_bytes)
			return true;
	return false;
}

static void find_whole_copies(struct heap *heap)
{
	g_autofree uint64_t *shared = find_shared(heap), *candidates = set_new(heap);
	for (uint32_t block = 0; block < heap->block_count; block++)
		if ((heap->flags[block] & (BLOCK_READ | BLOCK_ZERO)) == BLOCK_READ &&
		    !has_own_target(heap, shared, block))
			set_add_if(candidates, block, true);
	flag_copies(heap, candidates, BLOCK_DUPLICATE);
}

static void find_text_copies(struct heap *heap)
{
	for (size_t part = 0, block = 0; part < G_N_ELEMENTS(heap->texts); part++) {
		struct text_hashes *texts = &heap->texts[part];
		for (size_t i = 0; i < texts->count; block++)
			if (heap->flags[block] & BLOCK_SHORT_TEXT)
				heap->hashes[block] = texts->items[i++];
		g_clear_pointer(&texts->items, g_free);
	}
	g_autofree uint64_t *candidates = set_new(heap);
	for (uint32_t block = 0; block < heap->block_count; block++)
		set_add_if(candidates, block, heap->flags[block] & BLOCK_TEXT);
	flag_copies(heap, candidates, BLOCK_TEXT_DUPLICATE);
}

void duplicates_find(struct heap *heap)
{
	if (!heap->hashes)
		return;
	find_whole_copies(heap);
	if (heap->texts[0].count || heap->texts[1].count)
		find_text_copies(heap);
	g_clear_pointer(&heap->hashes, g_free);
}
