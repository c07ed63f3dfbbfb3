#include "heap/scan.h"

#include "base/huge_pages.h"
#include "base/side_by_side.h"
#include "heap/fills.h"
#include "heap/window.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define ALWAYS_SUMMED_BYTES 512
#define SUMMARY_BUDGET_BYTES (2 << 20) // of periods, for groups with few blocks
#define MAX_RECORD_BYTES 8192
// A summary takes six times its period, which must be small beside the blocks that it stands for.
#define MIN_ROUNDS 16
// Nearly every size of element up to 256 bytes that is common divides it.
#define COMMON_STRIDE (128 * 9 * 5 * 7)
#define MAX_SKIPPED_BYTES 8192
#define MIN_SHARED_WORK (1 << 20)
#define BLOCK_WORK_BYTES 64
#define MAX_EDGES (UINT32_C(1) << 31)
#define MAX_EDGE_WORD INT32_MAX
#define NON_TEXT_BEFORE_GIVING_UP 16

// One thread's range of blocks, and what it has found.
struct scan {
	struct heap *heap;
	const struct memory *memory;
	const struct block_index *index;
	gint64 deadline;
	uint32_t first, end;
	struct group_use *uses;
	struct edge *edges;
	size_t edge_count, edge_capacity;
	bool lost_edges;
	GArray *text_hashes;
	struct fills fills;
	struct window window;
};

// What is known of a block after some of its pieces.
struct progress {
	uint32_t block;
	const struct group *group;
	struct group_use *use;
	uint64_t done;
	uint64_t hash;
	uint64_t tail_start;
	uint64_t any_bits;
};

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

static void add_edge(struct scan *scan, struct edge edge)
{
	if (scan->edge_count == scan->edge_capacity) {
		if ((scan->lost_edges = scan->edge_count == MAX_EDGES / 2))
			return;
		scan->edge_capacity = MAX(2 * scan->edge_capacity, MIN_PAGE_BYTES);
		scan->edges = HUGE_RENEW(struct edge, scan->edges, scan->edge_capacity);
	}
	scan->edges[scan->edge_count++] = edge;
}

static bool follow_pointer(struct scan *scan, uint32_t block, const struct words *words,
                           size_t index)
{
	const struct heap *heap = scan->heap;
	uint64_t address = load_word(words->bytes + index * WORD_BYTES) & POINTER_MASK;
	uint32_t target = block_index_find(scan->index, address);
	if (target == block) {
		// Equal blocks that point into themselves, as short strings do, must hash alike.
		uint64_t offset = address - heap->starts[block];
		memcpy(scan->window.bytes + (words->bytes - scan->window.bytes) +
		               index * WORD_BYTES,
		       &(uint64_t){~offset}, WORD_BYTES);
	}
	if (target == NO_BLOCK || target == block)
		return target == block;
	uint32_t group_index = heap->groups_of[target];
	const struct group *group = heap_group(heap, group_index);
	uint64_t start = heap->starts[target];
	bool at_start = address == start + group->header_bytes;
	// The end and the limit of a container add nothing to its start.
	bool repeats = !at_start && scan->edge_count > heap->first_edges[block] &&
	               scan->edges[scan->edge_count - 1].target == target;
	if (!repeats)
		add_edge(scan, (struct edge){target,
		                             MIN(words->place / WORD_BYTES + index, MAX_EDGE_WORD),
		                             at_start});
	if (group->size >= MIN_SPARING_BYTES && !heap->links_only && !group->is_record)
		fills_try_pointer(&scan->fills, words, index,
		                  &(struct target){start, group->size, group_index,
		                                   &scan->uses[group_index], group});
	return true;
}

static inline void note_word(struct word_use *use, uint64_t word, bool is_pointer)
{
	int32_t low = (int32_t)word, high = (int32_t)(word >> 32);
	use->common_bits = use->nonzero++ ? use->common_bits & word : word;
	use->any_bits |= word;
	use->magnitude_bits |= word ^ (uint64_t)((int64_t)word >> 63);
	use->half_magnitude_bits |= word_of_pair(high ^ high >> 31, low ^ low >> 31);
	use->nonzero_halves[0] += low != 0;
	use->nonzero_halves[1] += high != 0;
	use->pointers += is_pointer;
}

static void scan_words(struct scan *scan, struct progress *progress, const struct words *words,
                       size_t bytes)
{
	struct word_use *uses = progress->use->words;
	size_t period = group_word_count(progress->group);
	size_t slot = progress->done && uses ? progress->done / WORD_BYTES % period : 0;
	uint64_t any_bits = 0;
	for (size_t index = 0; index < words->count;
	     index++, slot = slot + 1 < period ? slot + 1 : 0) {
		uint64_t word = load_word(words->bytes + index * WORD_BYTES);
		if (!word)
			continue;
		any_bits |= word;
		bool is_pointer = block_index_may_hold(scan->index, word) &&
		                  follow_pointer(scan, progress->block, words, index);
		if (uses)
			note_word(&uses[slot], word, is_pointer);
	}
	uint64_t rest = load_word(words->bytes + words->count * WORD_BYTES) &
	                ((UINT64_C(1) << bytes % WORD_BYTES * 8) - 1);
	if (rest && uses)
		note_word(&uses[slot], rest, false);
	progress->any_bits |= any_bits | rest;
}

// The length of the text before the first NUL; 0 if there is something else, or no NUL.
static size_t text_length(const uint8_t *bytes, size_t count)
{
	size_t length = 0;
	uint8_t any_bits = 0;
	for (; length < count && (bytes[length] >= ' ' || g_ascii_isspace(bytes[length])); length++)
		any_bits |= bytes[length];
	bool is_text = length < count && !bytes[length] &&
	               (any_bits < 0x80 || g_utf8_validate_len((const char *)bytes, length, NULL));
	return is_text ? length : 0;
}

static void vote_for_example(struct group_use *use, const char *text)
{
	struct example *example = use->example = use->example ?: g_new0(struct example, 1);
	if (!example->lead)
		g_strlcpy(example->text, text, sizeof(example->text));
	example->lead += strncmp(example->text, text, sizeof(example->text) - 1) == 0 ? 1 : -1;
}

static void scan_text(struct scan *scan, struct progress *progress, const uint8_t *bytes,
                      size_t count)
{
	struct group_use *use = progress->use;
	if (use->blocks > 2 * use->text_blocks + NON_TEXT_BEFORE_GIVING_UP)
		return;
	size_t length = text_length(bytes, count);
	if (!length)
		return;
	use->text_blocks++;
	use->text_bytes += length;
	if (scan->heap->keeps_examples)
		vote_for_example(use, (const char *)bytes);
	scan->heap->flags[progress->block] |= BLOCK_TEXT;
	if (length + 1 == progress->group->size) {
		use->full_text_blocks++;
		return;
	}
	// Without the request, text that reaches into the rounding is taken to end its block.
	use->full_text_blocks += progress->group->doubt_bytes &&
	                         progress->group->size > MIN_SPARING_BYTES &&
	                         progress->group->size - length <= 2 * WORD_BYTES;
	struct text_hash text = {progress->block, XXH3_64bits(bytes, length + 1)};
	g_array_append_val(scan->text_hashes, text);
	if (progress->group->size >= MIN_SPARING_BYTES)
		fills_add_end(&scan->fills, scan->heap->groups_of[progress->block], FILL_TEXT,
		              length + 1);
}

// The bytes of the block that the window holds.
static void scan_piece(struct scan *scan, struct progress *progress, size_t count)
{
	uint64_t start = scan->heap->starts[progress->block], address = start + progress->done;
	progress->use->absent_bytes += window_absent_bytes(&scan->window, address, address + count);
	if (scan->window.is_blank) {
		progress->hash += count;
		progress->done += count;
		return;
	}
	const uint8_t *bytes = window_at(&scan->window, address);
	uint32_t group = scan->heap->groups_of[progress->block];
	struct words words = {bytes, count / WORD_BYTES, group, progress->done};
	scan_words(scan, progress, &words, count);
	if (scan->heap->links_only) {
		progress->done += count;
		return;
	}
	// An object's count of references is no part of its value.
	size_t hidden = progress->done ? 0 : MIN(progress->group->header_bytes, count);
	progress->hash = XXH3_64bits_withSeed(bytes + hidden, count - hidden, progress->hash);
	if (progress->group->is_record) {
		progress->tail_start = progress->done += count;
		return;
	}
	if (!progress->done) {
		scan_text(scan, progress, bytes, count);
		fills_try_header(&scan->fills, &words,
		                 &(struct target){start, progress->group->size, group,
		                                  progress->use, progress->group});
	}
	size_t tail = fills_find_tail(bytes, count, progress->use);
	bool tail_goes_on =
	        progress->tail_start < progress->done && (!tail || count < MIN_SPARING_BYTES);
	if (!tail_goes_on)
		progress->tail_start = progress->done + tail;
	progress->done += count;
}

static struct progress start_block(struct scan *scan, uint32_t block)
{
	uint32_t index = scan->heap->groups_of[block];
	struct progress progress = {
	        block, heap_group(scan->heap, index), &scan->uses[index], 0, 0, 0, 0};
	if (!progress.use->words && progress.group->period)
		progress.use->words = g_new0(struct word_use, group_word_count(progress.group));
	scan->heap->first_edges[block] = (uint32_t)scan->edge_count;
	return progress;
}

static void finish_block(struct scan *scan, const struct progress *progress)
{
	struct heap *heap = scan->heap;
	uint8_t *flags = &heap->flags[progress->block];
	*flags |= progress->any_bits ? BLOCK_READ : BLOCK_READ | BLOCK_ZERO;
	progress->use->blocks++;
	if (heap->links_only)
		return;
	heap->hashes[progress->block] = progress->hash;
	progress->use->zero_blocks += !progress->any_bits;
	uint64_t kept = progress->tail_start + (*flags & BLOCK_TEXT ? 1 : 0);
	if (kept < progress->group->size)
		fills_add_end(&scan->fills, heap->groups_of[progress->block], FILL_TAIL, kept);
}

static void scan_large_block(struct scan *scan, uint32_t block)
{
	struct progress progress = start_block(scan, block);
	uint64_t start = scan->heap->starts[block], end = start + progress.group->size;
	while (progress.done < progress.group->size) {
		uint64_t from = start + progress.done;
		uint64_t count =
		        MIN(end - from, (window_limit(scan->memory, from) - from) & -WORD_BYTES);
		if (g_get_monotonic_time() > scan->deadline ||
		    !window_fetch(&scan->window, scan->memory, from, from + count))
			return;
		scan_piece(scan, &progress, count);
	}
	finish_block(scan, &progress);
}

// Reads the blocks from first on that fit one window, and returns the next.
static uint32_t scan_window(struct scan *scan, uint32_t first, uint32_t end)
{
	const struct heap *heap = scan->heap;
	uint64_t start = heap->starts[first], limit = window_limit(scan->memory, start),
	         reach = start;
	uint32_t after = first;
	for (; after < end && heap->starts[after] <= reach + MAX_SKIPPED_BYTES &&
	       heap->starts[after] + heap_group_of(heap, after)->size <= limit;
	     after++)
		reach = heap->starts[after] + heap_group_of(heap, after)->size;
	if (after == first) {
		scan_large_block(scan, first);
		return first + 1;
	}
	bool fetched = window_fetch(&scan->window, scan->memory, start, reach);
	// What lies between two blocks may not be readable.
	if (!fetched && after > first + 1) {
		for (uint32_t block = first; block < after; block++)
			scan_window(scan, block, block + 1);
		return after;
	}
	window_clear_if_blank(&scan->window);
	for (uint32_t block = first; block < after; block++) {
		struct progress progress = start_block(scan, block);
		if (fetched) {
			scan_piece(scan, &progress, progress.group->size);
			finish_block(scan, &progress);
		}
	}
	return after;
}

static void *scan_range(void *data)
{
	struct scan *scan = data;
	uint32_t block = scan->first;
	while (block < scan->end && g_get_monotonic_time() <= scan->deadline)
		block = scan_window(scan, block, scan->end);
	scan->end = block;
	return NULL;
}

static struct scan *scan_new(struct heap *heap, const struct memory *memory,
                             const struct block_index *index, gint64 deadline)
{
	struct scan *scan = g_new0(struct scan, 1);
	scan->heap = heap;
	scan->memory = memory;
	scan->index = index;
	scan->deadline = deadline;
	scan->uses = g_new0(struct group_use, heap->groups->len);
	scan->text_hashes = g_array_new(false, false, sizeof(struct text_hash));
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
	g_free(use->words);
	if (!sum->example)
		sum->example = g_steal_pointer(&use->example);
	g_free(use->example);
}

// Moves what the scan found into the heap, after that of the blocks before.
static void scan_finish(struct scan *scan)
{
	struct heap *heap = scan->heap;
	for (guint i = 0; i < heap->groups->len; i++) {
		add_use(heap_group(heap, i), &scan->uses[i]);
		heap->read_footprint += scan->uses[i].blocks * heap_group(heap, i)->footprint;
	}
	if (heap->edges) {
		for (uint32_t block = scan->first; block < scan->end; block++)
			heap->first_edges[block] += heap->edge_count;
		heap->edges =
		        g_renew(struct edge, heap->edges, heap->edge_count + scan->edge_count + 1);
		if (scan->edges)
			memcpy(heap->edges + heap->edge_count, scan->edges,
			       scan->edge_count * sizeof(struct edge));
		g_free(scan->edges);
	} else {
		heap->edges = scan->edges;
	}
	heap->first_edges[heap->block_count] = heap->edge_count += (uint32_t)scan->edge_count;
	g_array_append_vals(heap->text_hashes, scan->text_hashes->data, scan->text_hashes->len);
	g_array_unref(scan->text_hashes);
	fills_finish(&scan->fills, heap);
	g_free(scan->uses);
	g_free(scan);
}

// The block before which half of the work lies; the count of blocks if there is little work.
static uint32_t find_middle(const struct heap *heap)
{
	uint64_t work = 0;
	for (guint i = 0; i < heap->groups->len; i++)
		work += heap_group(heap, i)->blocks *
		        (heap_group(heap, i)->size + BLOCK_WORK_BYTES);
	if (work < MIN_SHARED_WORK)
		return heap->block_count;
	uint32_t block = 0;
	for (uint64_t done = 0; done < work / 2; block++)
		done += heap_group_of(heap, block)->size + BLOCK_WORK_BYTES;
	return block;
}

bool scan_blocks(struct heap *heap, const struct memory *memory, const struct block_index *index,
                 gint64 deadline)
{
	uint64_t summed_bytes = find_summed_bytes(heap);
	for (guint i = 0; i < heap->groups->len && !heap->links_only; i++)
		heap_group(heap, i)->period = period_of(heap_group(heap, i), summed_bytes);
	heap->flags = HUGE_NEW0(uint8_t, heap->block_count);
	heap->hashes = HUGE_NEW0(uint64_t, heap->block_count);
	heap->first_edges = HUGE_NEW0(uint32_t, heap->block_count + 1);
	struct scan *low = scan_new(heap, memory, index, deadline);
	struct scan *high = scan_new(heap, memory, index, deadline);
	low->end = high->first = find_middle(heap);
	high->end = heap->block_count;
	if (high->first < high->end)
		side_by_side(scan_range, low, high);
	else
		scan_range(low);
	bool whole = !low->lost_edges && !high->lost_edges;
	scan_finish(low);
	scan_finish(high);
	for (guint i = 0; i < heap->groups->len; i++)
		whole &= heap_group(heap, i)->use.blocks == heap_group(heap, i)->blocks;
	return whole;
}
