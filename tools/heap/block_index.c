#include "heap/block_index.h"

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
	region.firsts = g_new(uint32_t, slots);
	for (uint64_t slot = 0; slot < slots; slot++) {
		while (first < last &&
		       heap->starts[first + 1] <= region.start + (slot << region.shift))
			first++;
		region.firsts[slot] = first;
	}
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

// The last block that starts at or before the address, which is at least the first one's.
static inline uint32_t find_at_or_before(const struct block_index *index, uint64_t address)
{
	const struct block_region *region = (const void *)index->regions->data;
	for (guint count = index->regions->len; count > 1; count -= count / 2)
		region += region[count / 2].start <= address ? count / 2 : 0;
	uint64_t slot = (MIN(address, region->end) - region->start) >> region->shift;
	uint32_t block = region->firsts[slot];
	for (uint32_t count = region->firsts[slot + 1] - block + 1; count > 1; count -= count / 2)
		block += index->heap->starts[block + count / 2] <= address ? count / 2 : 0;
	return block;
}

uint32_t block_index_find(const struct block_index *index, uint64_t address)
{
	if (address - index->start >= index->span)
		return NO_BLOCK;
	uint32_t block = find_at_or_before(index, address);
	return address == index->heap->starts[block] || address < end_of(index->heap, block)
	               ? block
	               : NO_BLOCK;
}

uint32_t block_index_next(const struct block_index *index, uint64_t address)
{
	if (!index->span || address < index->start)
		return 0;
	uint32_t block = find_at_or_before(index, address);
	return block + (address >= end_of(index->heap, block));
}
