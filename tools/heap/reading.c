#include "heap/reading.h"

#include "heap/account.h"
#include "heap/containers.h"
#include "heap/scan.h"

// All of a reading but the blocks' own bytes.
struct outside {
	struct heap *heap;
	const struct memory *memory;
	const struct block_index *index;
	GArray *own_ranges;
	gint64 deadline;
	struct fills fills;
	bool has_all_roots;
};

static void *read_outside(void *data)
{
	struct outside *outside = data;
	if (!outside->heap->links_only)
		account_take(outside->heap, outside->memory, outside->index, outside->own_ranges,
		             outside->deadline);
	outside->has_all_roots =
	        roots_find(outside->heap, outside->memory, outside->index, outside->own_ranges,
	                   outside->deadline, &outside->fills);
	return NULL;
}

// Returns whether all blocks and roots were read.
static bool read_all(struct heap *heap, const struct memory *memory, GArray *own_ranges,
                     gint64 deadline)
{
	g_array_sort(own_ranges, address_range_compare);
	struct block_index index = block_index_new(heap);
	struct outside outside = {heap, memory, &index, own_ranges, deadline, fills_new(), false};
	GThread *thread = g_thread_new("outside", read_outside, &outside);
	bool has_all_blocks = scan_blocks(heap, memory, &index, deadline);
	g_thread_join(thread);
	if (!heap->links_only)
		containers_sample(heap, memory, &index);
	fills_finish(&outside.fills, heap);
	block_index_clear(&index);
	return has_all_blocks && outside.has_all_roots;
}

void heap_read(struct heap *heap, const struct memory *memory, GArray *own_ranges, gint64 deadline)
{
	heap->mappings = g_array_ref(memory->mappings);
	heap->is_whole = read_all(heap, memory, own_ranges, deadline) && !heap->lacks_blocks;
	heap->footprint = MAX(heap->footprint, heap->read_footprint);
	if (heap->is_whole)
		heap->footprint = heap->read_footprint;
	g_clear_pointer(&heap->starts, g_free);
}

void heap_read_links(struct heap *heap, const struct memory *memory, GArray *own_ranges)
{
	heap->links_only = true;
	read_all(heap, memory, own_ranges, NO_DEADLINE);
}
