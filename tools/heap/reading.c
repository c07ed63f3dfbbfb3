#include "heap/reading.h"

#include "heap/account.h"
#include "heap/scan.h"

void heap_read(struct heap *heap, const struct memory *memory, GArray *own_ranges, gint64 deadline)
{
	heap->mappings = g_array_ref(memory->mappings);
	struct block_index index = block_index_new(heap);
	gint64 now = g_get_monotonic_time();
	account_take(heap, memory, &index, own_ranges, now + (deadline - now) / 2);
	bool whole = scan_blocks(heap, memory, &index, deadline);
	heap->is_whole = roots_find(heap, memory, &index, own_ranges, deadline) && whole &&
	                 !heap->lacks_blocks;
	heap->footprint = MAX(heap->footprint, heap->read_footprint);
	if (heap->is_whole)
		heap->footprint = heap->read_footprint;
	block_index_clear(&index);
	g_clear_pointer(&heap->starts, g_free);
}

void heap_read_links(struct heap *heap, const struct memory *memory, GArray *own_ranges)
{
	g_array_sort(own_ranges, address_range_compare);
	heap->links_only = true;
	struct block_index index = block_index_new(heap);
	scan_blocks(heap, memory, &index, NO_DEADLINE);
	roots_find(heap, memory, &index, own_ranges, NO_DEADLINE);
	block_index_clear(&index);
}
