#include "contents/kind_groups.h"

#include "base/word_map.h"
#include "layout/layout.h"

#define MAX_FIXED_ARRAY_BYTES 32

struct latest {
	uint32_t kind, number;
};

struct extent_in_use {
	uint64_t bytes;
	bool is_request; // otherwise the most that it may be
};

static struct extent_in_use find_extent(const struct block_kind *kind, uint64_t usable,
                                        uint64_t page_bytes)
{
	const struct typing *typing = kind->typing;
	if (!typing || typing->shape == SHAPE_TAILED)
		return (struct extent_in_use){usable, false};
	uint64_t size = typing->type->size;
	if (typing->shape == SHAPE_SINGLE)
		return (struct extent_in_use){kind->header_bytes + size, true};
	// One element fewer must make a smaller block.
	uint64_t bytes = usable / size * size;
	return (struct extent_in_use){
	        bytes, bytes == size || !request_fits(bytes - size, usable, page_bytes)};
}

static bool ends_in_buffer(const struct type *type)
{
	uint32_t count = layout_member_count(type);
	const struct member *last = count ? layout_member(type, count - 1) : NULL;
	return last && last->elements > 1 && last->size_bits / 8 > MAX_FIXED_ARRAY_BYTES;
}

static uint32_t add_group(struct heap *heap, struct process *process, const struct block_kind *kind,
                          const struct group *sized, uint64_t page_bytes)
{
	struct extent_in_use extent = find_extent(kind, sized->size, page_bytes);
	// A request for all of a mapped block's usable bytes would have got another page.
	uint64_t request = may_be_mapped(sized->size) && sized->size % GLIBC_STEP_BYTES == 0
	                           ? MIN(extent.bytes, sized->size - WORD_BYTES)
	                           : extent.bytes;
	struct bucket bucket = {.min_requested = request,
	                        .max_requested = request,
	                        .typing = kind->typing,
	                        .header_bytes = kind->header_bytes,
	                        .unsized = !extent.is_request,
	                        .overhead_bytes = (uint16_t)(sized->footprint - sized->size),
	                        .slack_bytes = (uint32_t)(sized->size - request)};
	uint32_t group = heap_add_group(heap, g_array_append_val(process->buckets, bucket)->len - 1,
	                                extent.bytes, sized->footprint, kind->header_bytes);
	heap_group(heap, group)->doubt_bytes =
	        extent.is_request ? 0 : (uint32_t)rounding_limit_bytes(sized->size, page_bytes);
	heap_group(heap, group)->declared = kind->declared;
	const struct typing *typing = kind->typing;
	if (typing && typing->shape == SHAPE_ARRAY && typing->type->size <= UINT32_MAX)
		heap_group(heap, group)->element_bytes = (uint32_t)typing->type->size;
	heap_group(heap, group)->is_record =
	        typing && typing->shape == SHAPE_SINGLE && !ends_in_buffer(typing->type);
	return group;
}

struct heap *kind_groups_make(const struct block_kinds *kinds, const uint32_t *kinds_of,
                              struct heap *linked, struct process *process, uint64_t page_bytes)
{
	struct heap *heap = heap_new();
	heap->footprint = linked->footprint;
	heap->moved = linked->moved;
	heap->lacks_blocks = linked->lacks_blocks;
	g_array_append_vals(heap->program_ranges, linked->program_ranges->data,
	                    linked->program_ranges->len);
	heap->block_count = linked->block_count;
	heap->starts = g_steal_pointer(&linked->starts);
	heap->groups_of = g_steal_pointer(&linked->groups_of);
	g_auto(WordMap) groups = {0};
	// For each size, the last kind that had it, and 1 + their group.
	g_autofree struct latest *latest = g_new0(struct latest, linked->groups->len + 1);
	for (uint32_t block = 0; block < heap->block_count; block++) {
		uint32_t sized = heap->groups_of[block], kind = kinds_of[block];
		if (!latest[sized].number || latest[sized].kind != kind)
			latest[sized] =
			        (struct latest){kind, word_map_intern_pair(&groups, kind, sized,
			                                                   heap->groups->len + 1)};
		uint32_t group = heap->groups_of[block] = latest[sized].number - 1;
		if (group == heap->groups->len)
			add_group(heap, process, block_kind(kinds, kind), heap_group(linked, sized),
			          page_bytes);
		heap_group(heap, group)->blocks++;
	}
	for (guint i = 0; i < heap->groups->len; i++) {
		const struct group *group = heap_group(heap, i);
		for (int view = 0; view < VIEW_COUNT; view++)
			g_array_index(process->buckets, struct bucket, group->source).blocks[view] =
			        group->blocks;
	}
	return heap;
}
