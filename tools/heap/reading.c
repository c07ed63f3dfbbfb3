#include "heap/reading.h"

#include "heap/account.h"
#include "heap/containers.h"
#include "heap/heap_copy.h"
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

// A copy has every block.
static void count_read_footprint(struct heap *heap)
{
	for (guint i = 0; i < heap->groups->len; i++) {
		const struct group *group = heap_group(heap, i);
		heap->read_footprint +=
		        (heap->copy ? group->blocks : group->use.blocks) * group->footprint;
	}
}

// Returns whether all blocks and roots were read.
static bool read_all(struct heap *heap, const struct memory *memory, GArray *own_ranges,
                     gint64 deadline)
{
	g_array_sort(own_ranges, address_range_compare);
	struct block_index index = block_index_new(heap);
	struct outside outside = {heap, memory, &index, own_ranges, deadline, fills_new(), false};
	GThread *thread = g_thread_new("outside", read_outside, &outside);
	if (heap->copy &&
	    (heap->lacks_blocks || !heap_copy_fill(heap->copy, heap, memory, deadline)))
		g_clear_pointer(&heap->copy, memory_free);
	bool has_all_blocks = heap->copy || scan_blocks(heap, memory, &index, deadline);
	g_thread_join(thread);
	count_read_footprint(heap);
	if (!heap->links_only && !heap->copy)
		containers_sample(heap, memory, &index);
	fills_finish(&outside.fills, heap);
	block_index_clear(&index);
	return has_all_blocks && outside.has_all_roots;
}

void heap_read(struct heap *heap, const struct memory *memory, GArray *own_ranges, gint64 deadline)
{
	heap->mappings = g_array_ref(memory->mappings);
	heap->is_whole = read_all(heap, memory, own_ranges, deadline) && !heap->lacks_blocks;
	heap->footprint =
	        heap->is_whole ? heap->read_footprint : MAX(heap->footprint, heap->read_footprint);
	if (!heap->copy)
		g_clear_pointer(&heap->starts, g_free);
}

void heap_read_copy(struct heap *heap)
{
	// Of equal counts, the first says where their pointers are, and a block says more than a
	// root.
	g_autoptr(GArray) of_roots = heap->fills;
	heap->fills = g_array_new(false, false, sizeof(struct fill_count));
	struct block_index index = block_index_new(heap);
	heap->is_whole &= scan_blocks(heap, heap->copy, &index, NO_DEADLINE);
	containers_sample(heap, heap->copy, &index);
	g_array_append_vals(heap->fills, of_roots->data, of_roots->len);
	block_index_clear(&index);
	g_clear_pointer(&heap->starts, g_free);
}

void heap_read_links(struct heap *heap, const struct memory *memory, GArray *own_ranges)
{
	heap->links_only = true;
	read_all(heap, memory, own_ranges, NO_DEADLINE);
}
