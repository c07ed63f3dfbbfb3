#include "heap/block_index.h"

#include "base/huge_pages.h"
#include "heap/window.h"

#define MAX_GAP_BYTES (4 << 20)
#define BLOCKS_PER_SLOT 2

static uint64_t end_of(const struct heap *heap, uint32_t block)
{
	return heap->starts[block] + MAX(heap_group_of(heap, block)->size, 1);
}

static struct block_region make_region(const struct heap *heap, uint32_t first, uint32_t last)
{
	struct block_region region = {heap->starts[first], end_of(heap, last), NULL, 0};
	uint64_t span = region.end - region.start;
	region.shift = g_bit_storage(span / (last - first + 1) * BLOCKS_PER_SLOT);
	uint64_t slots = (span >> region.shift) + 2;
	// Each block is noted in the first slot that does not start before it.
	region.firsts = HUGE_NEW0(uint32_t, slots);
	uint64_t below = region.start - ((UINT64_C(1) << region.shift) - 1);
	for (uint32_t block = first; block <= last; block++)
		region.firsts[(heap->starts[block] - below) >> region.shift] = block;
	for (uint64_t slot = 0; slot < slots; slot++)
		first = region.firsts[slot] = MAX(region.firsts[slot], first);
	return region;
}

struct block_index block_index_new(const struct heap *heap)
{
	struct block_index index = {heap, 0, 0,
	                            g_array_new(false, false, sizeof(struct block_region))};
	for (uint32_t first = 0, last = 0; first < heap->block_count; first = ++last) {
		while (last + 1 < heap->block_count &&
		       heap->starts[last + 1] - heap->starts[last] <= MAX_GAP_BYTES)
			last++;
		struct block_region region = make_region(heap, first, last);
		g_array_append_val(index.regions, region);
		index.start = heap->starts[0];
		index.span = region.end - index.start;
	}
	return index;
}

void block_index_clear(struct block_index *index)
{
	for (guint i = 0; i < index->regions->len; i++)
		g_free(g_array_index(index->regions, struct block_region, i).firsts);
	g_array_unref(index->regions);
}

void block_index_prefetch(const struct block_index *index, const uint8_t *words, size_t count,
                          uint64_t place)
{
	const uint32_t *slots[PREFETCHED_WORDS];
	size_t found = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t word = load_word(words + i * WORD_BYTES);
		if (block_index_may_hold(index, word) && block_index_is_far(word, place))
			__builtin_prefetch(slots[found++] =
			                           block_index_slot(index, word & POINTER_MASK));
	}
	for (size_t i = 0; i < found; i++) {
		__builtin_prefetch(&index->heap->starts[*slots[i] + 1]);
		__builtin_prefetch(&index->heap->groups_of[*slots[i] + 1]);
	}
}

uint32_t block_index_find(const struct block_index *index, uint64_t address)
{
	if (address - index->start >= index->span)
		return NO_BLOCK;
	uint32_t block = block_index_at_or_before(index, address);
	return address == index->heap->starts[block] || address < end_of(index->heap, block)
	               ? block
	               : NO_BLOCK;
}

uint32_t block_index_next(const struct block_index *index, uint64_t address)
{
	if (!index->span || address < index->start)
		return 0;
	uint32_t block = block_index_at_or_before(index, address);
	return block + (address >= end_of(index->heap, block));
}
