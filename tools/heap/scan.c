#include "heap/scan.h"

#include "base/huge_pages.h"
#include "base/side_by_side.h"
#include "heap/block_scan.h"

#define ALWAYS_SUMMED_BYTES 512
#define SUMMARY_BUDGET_BYTES (2 << 20) // of periods, for groups with few blocks
#define MAX_RECORD_BYTES 8192
// A summary takes five times its period, which must be small beside the blocks that it stands for.
#define MIN_ROUNDS 16
// Nearly every size of element up to 256 bytes that is common divides it.
#define COMMON_STRIDE (128 * 9 * 5 * 7)
#define MIN_SHARED_WORK (1 << 20)
#define MOVED_EDGES (1 << 20)

// Up to this size, a block is summed up however few there are of it.
static uint64_t find_summed_bytes(const struct heap *heap)
{
	uint64_t bytes = 0;
	for (guint i = 0; i < heap->groups->len; i++)
		bytes += heap_group(heap, i)->size <= MAX_RECORD_BYTES ? heap_group(heap, i)->size
		                                                       : 0;
	return bytes <= SUMMARY_BUDGET_BYTES ? MAX_RECORD_BYTES : ALWAYS_SUMMED_BYTES;
}

static uint64_t period_of(const struct group *group, uint64_t summed_bytes)
{
	uint64_t period = group->size;
	if (period > MAX_RECORD_BYTES || (period > summed_bytes && group->blocks < MIN_ROUNDS)) {
		for (uint64_t other = COMMON_STRIDE, rest; other; period = other, other = rest)
			rest = period % other;
		if (period % WORD_BYTES || group->size / period * group->blocks < MIN_ROUNDS)
			return 0;
	}
	return period && group->size / period <= UINT32_MAX / MAX(group->blocks, 1) ? period : 0;
}

static struct block_scan *scan_new(struct heap *heap, const struct memory *memory,
                                   const struct block_index *index, gint64 deadline)
{
	struct block_scan *scan = g_new0(struct block_scan, 1);
	scan->heap = heap;
	scan->memory = memory;
	scan->index = index;
	scan->deadline = deadline;
	scan->uses = HUGE_NEW0(struct group_use, heap->groups->len);
	scan->word_slabs = g_ptr_array_new();
	scan->fills = fills_new();
	return scan;
}

static void add_use(struct group *group, struct group_use *use)
{
	struct group_use *sum = &group->use;
	sum->blocks += use->blocks;
	sum->absent_bytes += use->absent_bytes;
	sum->zero_blocks += use->zero_blocks;
	sum->text_blocks += use->text_blocks;
	sum->text_bytes += use->text_bytes;
	sum->full_text_blocks += use->full_text_blocks;
	sum->rounds = group->period ? sum->blocks * (group->size / group->period) : 0;
	if (!sum->words)
		sum->words = g_steal_pointer(&use->words);
	for (size_t i = 0; use->words && i < group_word_count(group); i++)
		word_use_add(&sum->words[i], &use->words[i]);
	if (!sum->example)
		sum->example = g_steal_pointer(&use->example);
	g_free(use->example);
}

// A part at a time, so that few are in memory twice.
static void move_edges(struct block_scan *scan)
{
	struct heap *heap = scan->heap;
	for (uint32_t block = scan->first; block < scan->end; block++)
		if (!scan->has_gaps || heap->flags[block])
			heap->first_edges[block] += heap->edge_count;
	heap->edges = HUGE_RENEW(struct edge, heap->edges, heap->edge_count + scan->edge_count + 1);
	for (size_t end = scan->edge_count, start; end; end = start) {
		start = end - MIN(end, MOVED_EDGES);
		memcpy(heap->edges + heap->edge_count + start, scan->edges + start,
		       (end - start) * sizeof(struct edge));
		scan->edges = g_renew(struct edge, scan->edges, start);
	}
}

// Moves what the scan found into the heap, after that of the blocks before.
static void scan_finish(struct block_scan *scan, struct text_hashes *texts)
{
	struct heap *heap = scan->heap;
	for (guint i = 0; scan->first < scan->end && i < heap->groups->len; i++)
		add_use(heap_group(heap, i), &scan->uses[i]);
	g_ptr_array_extend_and_steal(heap->word_slabs, scan->word_slabs);
	if (!heap->edges)
		heap->edges = g_steal_pointer(&scan->edges);
	else if (scan->first < scan->end)
		move_edges(scan);
	g_free(scan->edges);
	heap->first_edges[heap->block_count] = heap->edge_count += (uint32_t)scan->edge_count;
	*texts = (struct text_hashes){scan->text_hashes, scan->text_count};
	fills_finish(&scan->fills, heap);
	g_free(scan->uses);
	g_free(scan);
}

// Each gets half of the work, unless there is little.
static void share_blocks(const struct heap *heap, struct block_scan *low, struct block_scan *high)
{
	uint64_t work = 0;
	for (guint i = 0; i < heap->groups->len; i++)
		work += heap_group(heap, i)->blocks * block_scan_work(heap_group(heap, i));
	uint32_t block = 0;
	uint64_t done = 0;
	for (; block < heap->block_count && (work < MIN_SHARED_WORK || done < work / 2); block++)
		done += block_scan_work(heap_group_of(heap, block));
	low->work = done;
	high->work = work - done;
	low->end = high->first = block;
	high->end = heap->block_count;
}

bool scan_blocks(struct heap *heap, const struct memory *memory, const struct block_index *index,
                 gint64 deadline)
{
	uint64_t summed_bytes = find_summed_bytes(heap);
	for (guint i = 0; i < heap->groups->len && !heap->links_only; i++)
		heap_group(heap, i)->period = period_of(heap_group(heap, i), summed_bytes);
	heap->flags = heap->links_only ? NULL : HUGE_NEW0(uint8_t, heap->block_count);
	if (!heap->links_only && !heap->hashes)
		heap->hashes = HUGE_RENEW(uint64_t, NULL, heap->block_count);
	heap->first_edges = HUGE_NEW0(uint32_t, heap->block_count + 1);
	struct block_scan *low = scan_new(heap, memory, index, deadline);
	struct block_scan *high = scan_new(heap, memory, index, deadline);
	share_blocks(heap, low, high);
	if (high->first < high->end)
		side_by_side(block_scan_run, low, high);
	else
		block_scan_run(low);
	bool whole = !low->lost_edges && !high->lost_edges;
	scan_finish(low, &heap->texts[0]);
	scan_finish(high, &heap->texts[1]);
	for (guint i = 0; i < heap->groups->len; i++)
		whole &= heap_group(heap, i)->use.blocks == heap_group(heap, i)->blocks;
	return whole;
}
