#include "heap/heap.h"

#include "base/huge_pages.h"

#define FIRST_BLOCK_CAPACITY 4096
#define FEW_BLOCKS 65536
#define STEP_BLOCKS (1 << 19)
#define SMALL_FOOTPRINT 32
#define MAX_EXPECTED_BLOCKS (1 << 26)
#define PREPARED_ARRAYS 3
#define MAX_PREPARED_HASHES (1 << 24) // a pause reads no more

struct heap *heap_new(void)
{
	struct heap heap = {
	        .program_ranges = address_ranges_new(),
	        .pinned = g_array_new(false, false, sizeof(struct pinned_pages)),
	        .groups = g_array_new(false, false, sizeof(struct group)),
	        .allocator_ranges = address_ranges_new(),
	        .container_samples = g_array_new(false, false, sizeof(struct container_sample)),
	        .roots = g_array_new(false, false, sizeof(struct root)),
	        .fills = g_array_new(false, false, sizeof(struct fill_count)),
	        .word_slabs = g_ptr_array_new_with_free_func(g_free),
	};
	return g_atomic_rc_box_dup(sizeof(heap), &heap);
}

struct heap *heap_hold(struct heap *heap)
{
	return g_atomic_rc_box_acquire(heap);
}

static void heap_clear(void *data)
{
	struct heap *heap = data;
	g_clear_pointer(&heap->copy, memory_free);
	for (guint i = 0; heap->keeps_examples && i < heap->groups->len; i++)
		g_free(heap_group(heap, i)->use.example);
	g_ptr_array_unref(heap->word_slabs);
	g_array_unref(heap->pinned);
	g_array_unref(heap->groups);
	g_free(heap->starts);
	g_free(heap->groups_of);
	g_free(heap->flags);
	g_free(heap->hashes);
	g_free(heap->first_edges);
	g_free(heap->edges);
	g_array_unref(heap->container_samples);
	g_array_unref(heap->roots);
	g_array_unref(heap->program_ranges);
	g_array_unref(heap->allocator_ranges);
	g_array_unref(heap->fills);
	g_free(heap->texts[0].items);
	g_free(heap->texts[1].items);
	g_clear_pointer(&heap->mappings, g_array_unref);
}

void heap_free(struct heap *heap)
{
	if (heap)
		g_atomic_rc_box_release_full(heap, heap_clear);
}

uint32_t heap_add_group(struct heap *heap, uint32_t source, uint64_t size, uint64_t footprint,
                        uint8_t header_bytes)
{
	size = MIN(size, HEAP_ADDRESS_LIMIT);
	struct group group = {
	        .source = source,
	        .header_bytes = header_bytes <= size ? header_bytes : 0,
	        .size = size,
	        .footprint = CLAMP(footprint, size, HEAP_ADDRESS_LIMIT),
	};
	return g_array_append_val(heap->groups, group)->len - 1;
}

void heap_expect(struct heap *heap, uint64_t footprint)
{
	heap->expected_blocks = (uint32_t)MIN(footprint / SMALL_FOOTPRINT, MAX_EXPECTED_BLOCKS);
}

static void *touch_pages(void *data)
{
	g_autofree struct address_range *ranges = data;
	// Mere advice, and harmless if the arrays have gone.
	for (int i = 0; i < PREPARED_ARRAYS && ranges[i].start < ranges[i].end; i++) {
		uint64_t start = ranges[i].start & -(uint64_t)getpagesize();
		madvise((void *)start, ranges[i].end - start, MADV_POPULATE_WRITE);
	}
	return NULL;
}

// Page faults can take as long as the listing itself, so another thread has them in advance.
static void prepare_pages(const struct heap *heap, uint32_t first, uint32_t end)
{
	struct address_range ranges[PREPARED_ARRAYS] = {
	        {(uintptr_t)(heap->starts + first), (uintptr_t)(heap->starts + end)},
	        {(uintptr_t)(heap->groups_of + first), (uintptr_t)(heap->groups_of + end)}};
	if (heap->hashes && first < MAX_PREPARED_HASHES)
		ranges[2] = (struct address_range){(uintptr_t)(heap->hashes + first),
		                                   (uintptr_t)(heap->hashes + end)};
	g_thread_unref(g_thread_new("pages", touch_pages, g_memdup2(ranges, sizeof(ranges))));
}

void heap_grow(struct heap *heap)
{
	if (heap->block_count == heap->block_capacity) {
		// Room that is never used costs nothing, but the first of a huge page costs all of
		// it.
		uint64_t wanted = heap->block_capacity < FEW_BLOCKS ? 0 : heap->expected_blocks;
		wanted = MAX(wanted, 2 * (uint64_t)heap->block_capacity);
		heap->block_capacity =
		        (uint32_t)CLAMP(wanted, FIRST_BLOCK_CAPACITY, HEAP_MAX_BLOCKS);
		heap->starts = HUGE_RENEW(uint64_t, heap->starts, heap->block_capacity);
		heap->groups_of = HUGE_RENEW(uint32_t, heap->groups_of, heap->block_capacity);
		if (heap->was_paused && !heap->sizes_only)
			heap->hashes = HUGE_RENEW(uint64_t, heap->hashes, heap->block_capacity);
	}
	heap->block_room = MIN(heap->block_count + STEP_BLOCKS, heap->block_capacity);
	if (heap->block_room < heap->block_capacity)
		prepare_pages(heap, heap->block_room,
		              MIN(heap->block_room + STEP_BLOCKS, heap->block_capacity));
}

void word_use_add(struct word_use *sum, const struct word_use *use)
{
	if (!use->nonzero)
		return;
	sum->common_bits = sum->nonzero ? sum->common_bits & use->common_bits : use->common_bits;
	sum->any_bits |= use->any_bits;
	sum->magnitude_bits |= use->magnitude_bits;
	sum->nonzero += use->nonzero;
	sum->nonzero_halves[0] += use->nonzero_halves[0];
	sum->nonzero_halves[1] += use->nonzero_halves[1];
	sum->pointers += use->pointers;
}
