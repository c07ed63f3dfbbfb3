#include "heap/reading.h"

#include "base/order.h"
#include "heap/scan.h"

static int compare_ranges(const void *left, const void *right)
{
	return ORDER(((const struct address_range *)left)->start,
	             ((const struct address_range *)right)->start);
}

void heap_read(struct heap *heap, const struct memory *memory, GArray *own_ranges, gint64 deadline)
{
	g_array_sort(own_ranges, compare_ranges);
	heap->mappings = g_array_ref(memory->mappings);
	struct block_index index = block_index_new(heap);
	bool whole = scan_blocks(heap, memory, &index, deadline);
	heap->is_whole = roots_find(heap, memory, &index, own_ranges, deadline) && whole &&
	                 !heap->lacks_blocks;
	heap->footprint = MAX(heap->footprint, heap->read_footprint);
	if (heap->is_whole)
		heap->footprint = heap->read_footprint;
	block_index_clear(&index);
	g_clear_pointer(&heap->starts, g_free);
}
