#include "heap/duplicates.h"

#include "base/huge_pages.h"

#define BLOCKS_AHEAD 16

static size_t slot_of(uint64_t hash, size_t slots)
{
	return (size_t)((unsigned __int128)hash * slots >> 64);
}

// Flags the copies among the blocks whose other flags, of those in mask, are the wanted ones.
static void flag_copies(struct heap *heap, uint8_t mask, uint8_t wanted, uint8_t flag)
{
	const uint64_t *hashes = heap->hashes;
	size_t slots = heap->block_count + (size_t)heap->block_count / 2 + 1;
	// A slot is 1 + a block, under as many bits of its hash as there is room for.
	g_autofree uint32_t *table = HUGE_NEW0(uint32_t, slots);
	uint32_t block_mask = (uint32_t)((UINT64_C(1) << g_bit_storage(heap->block_count)) - 1);
	for (uint32_t block = 0; block < heap->block_count; block++) {
		uint32_t later = MIN(block + BLOCKS_AHEAD, heap->block_count - 1);
		__builtin_prefetch(&table[slot_of(hashes[later], slots)]);
		if ((heap->flags[block] & mask) != wanted)
			continue;
		uint32_t tag = (uint32_t)hashes[block] & ~block_mask;
		size_t slot = slot_of(hashes[block], slots);
		while (table[slot] && ((table[slot] & ~block_mask) != tag ||
		                       hashes[(table[slot] & block_mask) - 1] != hashes[block]))
			slot = slot + 1 < slots ? slot + 1 : 0;
		if (table[slot])
			heap->flags[block] |= flag;
		else
			table[slot] = tag | (block + 1);
	}
}

void duplicates_find(struct heap *heap)
{
	if (!heap->hashes)
		return;
	flag_copies(heap, BLOCK_READ | BLOCK_ZERO, BLOCK_READ, BLOCK_DUPLICATE);
	for (guint i = 0; i < heap->text_hashes->len; i++) {
		struct text_hash text = g_array_index(heap->text_hashes, struct text_hash, i);
		heap->hashes[text.block] = text.hash;
	}
	if (heap->text_hashes->len)
		flag_copies(heap, BLOCK_READ | BLOCK_TEXT, BLOCK_READ | BLOCK_TEXT,
		            BLOCK_TEXT_DUPLICATE);
	for (uint32_t block = 0; block < heap->block_count; block++) {
		uint8_t flags = heap->flags[block];
		heap_group_of(heap, block)->duplicates += (flags & BLOCK_DUPLICATE) != 0;
		heap_group_of(heap, block)->text_duplicates +=
		        (flags & (BLOCK_DUPLICATE | BLOCK_TEXT_DUPLICATE)) != 0;
	}
	g_clear_pointer(&heap->hashes, g_free);
	g_array_unref(heap->text_hashes);
	heap->text_hashes = g_array_new(false, false, sizeof(struct text_hash));
}
