#include "heap/block_scan.h"

#include "base/huge_pages.h"
#include "heap/pace.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAX_EDGES (UINT32_C(1) << 30) // for each thread
#define MAX_EDGE_WORD INT32_MAX
#define MAX_DISTANCE 1024
#define FIRST_SLAB_WORDS 4096
#define SLAB_DOUBLINGS 8
#define CACHED_BLOCKS 65536 // the index of so few needs no prefetching
#define NON_TEXT_BEFORE_GIVING_UP 16
#define EACH_BYTE UINT64_C(0x0101010101010101)

// What is known of a block after some of its pieces.
struct progress {
	uint32_t block;
	uint32_t group_index;
	const struct group *group;
	struct group_use *use;
	uint64_t start;
	uint64_t done;
	uint64_t hash, text_hash;
	uint64_t tail_start;
	uint32_t tail_weight; // the blocks that its tail stands for
	uint64_t any_bits;
	uint8_t flags;
};

static void add_edge(struct block_scan *scan, struct edge edge)
{
	if (!(scan->lost_edges = scan->edge_count == scan->edge_capacity))
		scan->edges[scan->edge_count++] = edge;
}

// The last block that starts at or before the address. One member of blocks that were made in a
// loop leads the same number of blocks away each time, which is quicker to check than to find.
static uint32_t find_target(struct block_scan *scan, const struct progress *progress, size_t index,
                            uint64_t address)
{
	uint32_t *distance = &scan->distances[(progress->group_index * 9 + index) % DISTANCES];
	uint32_t target = progress->block + *distance;
	if (target < scan->heap->block_count && scan->heap->starts[target] == address)
		return target;
	scan->has_far_pointers |= block_index_is_far(address, progress->start + progress->done);
	target = block_index_at_or_before(scan->index, address);
	*distance = target - progress->block + MAX_DISTANCE < 2 * MAX_DISTANCE
	                    ? target - progress->block
	                    : 0;
	return target;
}

// Returns whether the word with that index points into a live block.
static bool follow_pointer(struct block_scan *scan, const struct progress *progress,
                           const struct words *words, size_t index)
{
	const struct heap *heap = scan->heap;
	const uint8_t *place = words->bytes + index * WORD_BYTES;
	uint64_t address = load_word(place) & POINTER_MASK;
	if (address - progress->start < progress->group->size) {
		// Equal blocks that point into themselves, as short strings do, must hash alike.
		memcpy(scan->window.bytes + (place - scan->window.bytes),
		       &(uint64_t){~(address - progress->start)}, WORD_BYTES);
		return true;
	}
	uint32_t target = find_target(scan, progress, index, address);
	uint32_t group_index = heap->groups_of[target];
	const struct group *group = heap_group(heap, group_index);
	uint64_t start = heap->starts[target];
	if (address != start && address - start >= group->size)
		return false;
	bool at_start = address == start + group->header_bytes;
	// The end and the limit of a container add nothing to its start.
	bool repeats = !at_start && scan->edge_count > heap->first_edges[progress->block] &&
	               scan->edges[scan->edge_count - 1].target == target;
	if (!repeats)
		add_edge(scan, (struct edge){target,
		                             MIN(words->place / WORD_BYTES + index, MAX_EDGE_WORD),
		                             at_start});
	if (!heap->links_only && !group->is_record &&
	    fills_want_pointers(group, &scan->uses[group_index]))
		fills_try_pointer(&scan->fills, words, index,
		                  &(struct target){start, group->size, group_index,
		                                   &scan->uses[group_index], group});
	return true;
}

static void note_word(struct word_use *use, uint64_t word)
{
	use->common_bits = use->nonzero++ ? use->common_bits & word : word;
	use->any_bits |= word;
	use->magnitude_bits |= word ^ (uint64_t)((int64_t)word >> 1);
	use->nonzero_halves[0] += (uint32_t)word != 0;
	use->nonzero_halves[1] += word > UINT32_MAX;
}

// The uses, which may be NULL, are those of the words from first on.
static void scan_words(struct block_scan *scan, struct progress *progress,
                       const struct words *words, size_t first, size_t end, struct word_use *uses)
{
	const struct block_index index = *scan->index;
	const uint8_t *bytes = words->bytes;
	uint64_t any_bits = 0;
	for (size_t at = first; at < end; at++) {
		uint64_t word = load_word(bytes + at * WORD_BYTES);
		any_bits |= word;
		if (uses && word)
			note_word(&uses[at - first], word);
		if (G_UNLIKELY(block_index_may_hold(&index, word)) &&
		    follow_pointer(scan, progress, words, at) && uses)
			uses[at - first].pointers++;
	}
	progress->any_bits |= any_bits;
}

// Looking a pointer up misses the cache twice in a row, unless many are looked up at once. Returns
// how many words from the address on have been provided for.
static size_t prefetch_targets(struct block_scan *scan, uint64_t address)
{
	if (address + WORD_BYTES > scan->prefetched_end) {
		scan->prefetched_end = address + PREFETCHED_WORDS * WORD_BYTES;
		if (scan->has_far_pointers && scan->heap->block_count > CACHED_BLOCKS)
			block_index_prefetch(
			        scan->index, window_at(&scan->window, address),
			        (MIN(scan->prefetched_end, scan->window.end) - address) /
			                WORD_BYTES,
			        address);
		scan->has_far_pointers = false;
	}
	return (scan->prefetched_end - address) / WORD_BYTES;
}

static void scan_all_words(struct block_scan *scan, struct progress *progress,
                           const struct words *words, size_t bytes)
{
	struct word_use *uses = progress->use->words;
	size_t period = uses ? group_word_count(progress->group) : SIZE_MAX;
	size_t slot = progress->done ? progress->done / WORD_BYTES % period : 0;
	for (size_t first = 0, count; first < words->count; first += count) {
		count = prefetch_targets(scan,
		                         progress->start + progress->done + first * WORD_BYTES);
		count = MIN(MIN(count, words->count - first), period - slot);
		if (uses)
			scan_words(scan, progress, words, first, first + count, uses + slot);
		else
			scan_words(scan, progress, words, first, first + count, NULL);
		slot = slot + count < period ? slot + count : 0;
	}
	uint64_t rest = load_word(words->bytes + words->count * WORD_BYTES) &
	                ((UINT64_C(1) << bytes % WORD_BYTES * 8) - 1);
	if (rest && uses)
		note_word(&uses[slot], rest);
	progress->any_bits |= rest;
}

static bool has_control_byte(uint64_t word)
{
	return (word - ' ' * EACH_BYTE) & ~word & 0x80 * EACH_BYTE;
}

// The length of the text before the first NUL; 0 if there is something else, or no NUL.
static size_t text_length(const uint8_t *bytes, size_t count)
{
	size_t length = 0;
	uint64_t any_bits = 0;
	for (; length + WORD_BYTES <= count && !has_control_byte(load_word(bytes + length));
	     length += WORD_BYTES)
		any_bits |= load_word(bytes + length);
	for (; length < count && (bytes[length] >= ' ' || g_ascii_isspace(bytes[length])); length++)
		any_bits |= bytes[length];
	bool is_text = length < count && !bytes[length] &&
	               (!(any_bits & 0x80 * EACH_BYTE) ||
	                g_utf8_validate_len((const char *)bytes, length, NULL));
	return is_text ? length : 0;
}

static void vote_for_example(struct group_use *use, const char *text)
{
	struct example *example = use->example = use->example ?: g_new0(struct example, 1);
	if (!example->lead)
		g_strlcpy(example->text, text, sizeof(example->text));
	example->lead += strncmp(example->text, text, sizeof(example->text) - 1) == 0 ? 1 : -1;
}

static void add_text_hash(struct block_scan *scan, uint64_t hash)
{
	if (!scan->text_hashes)
		scan->text_hashes = HUGE_RENEW(uint64_t, NULL, (size_t)(scan->end - scan->first));
	scan->text_hashes[scan->text_count++] = hash;
}

static void scan_text(struct block_scan *scan, struct progress *progress, const uint8_t *bytes,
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
	progress->flags |= BLOCK_TEXT;
	if (length + 1 == progress->group->size) {
		use->full_text_blocks++;
		return;
	}
	// Without the request, text that reaches into the rounding is taken to end its block.
	use->full_text_blocks += progress->group->doubt_bytes &&
	                         progress->group->size > MIN_SPARING_BYTES &&
	                         progress->group->size - length <= 2 * WORD_BYTES;
	progress->flags |= BLOCK_SHORT_TEXT;
	progress->text_hash = XXH3_64bits(bytes, length + 1);
	if (progress->group->size >= MIN_SPARING_BYTES)
		fills_add_end(&scan->fills, progress->group_index, FILL_TEXT, length + 1, 1);
}

// The bytes of the block that the window holds.
static void scan_piece(struct block_scan *scan, struct progress *progress, size_t count)
{
	uint64_t address = progress->start + progress->done;
	if (scan->window.absent_pages)
		progress->use->absent_bytes +=
		        window_absent_bytes(&scan->window, address, address + count);
	if (scan->window.is_blank) {
		progress->hash += count;
		progress->done += count;
		return;
	}
	const uint8_t *bytes = window_at(&scan->window, address);
	struct words words = {bytes, count / WORD_BYTES, progress->group_index, progress->done};
	scan_all_words(scan, progress, &words, count);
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
		if (fills_want_header(progress->group, progress->use))
			fills_try_header(&scan->fills, &words,
			                 &(struct target){progress->start, progress->group->size,
			                                  progress->group_index, progress->use,
			                                  progress->group});
	}
	size_t tail = progress->tail_weight ? fills_find_tail(bytes, count, progress->use) : count;
	bool tail_goes_on =
	        progress->tail_start < progress->done && (!tail || count < MIN_SPARING_BYTES);
	if (!tail_goes_on)
		progress->tail_start = progress->done + tail;
	progress->done += count;
}

// A heap may have a million groups, which are then freed in a few calls.
static struct word_use *take_words(struct block_scan *scan, size_t count)
{
	if (count > scan->free_word_count) {
		scan->free_word_count =
		        MAX(count,
		            (size_t)FIRST_SLAB_WORDS << MIN(scan->word_slabs->len, SLAB_DOUBLINGS));
		scan->free_words = HUGE_NEW0(struct word_use, scan->free_word_count);
		g_ptr_array_add(scan->word_slabs, scan->free_words);
	}
	return scan->free_words + (scan->free_word_count -= count);
}

static struct progress start_block(struct block_scan *scan, uint32_t block)
{
	const struct heap *heap = scan->heap;
	uint32_t index = heap->groups_of[block];
	struct progress progress = {block, index, heap_group(heap, index), &scan->uses[index],
	                            .start = heap->starts[block]};
	if (!progress.use->words && progress.group->period)
		progress.use->words = take_words(scan, group_word_count(progress.group));
	if (!heap->links_only)
		progress.tail_weight = fills_take_turn(&progress.use->periods, UNSAMPLED_TAILS);
	heap->first_edges[block] = (uint32_t)scan->edge_count;
	return progress;
}

static void finish_block(struct block_scan *scan, const struct progress *progress)
{
	struct heap *heap = scan->heap;
	if (heap->links_only)
		return;
	progress->use->blocks++;
	heap->flags[progress->block] =
	        progress->flags | (progress->any_bits ? BLOCK_READ : BLOCK_READ | BLOCK_ZERO);
	heap->hashes[progress->block] = progress->hash;
	if (progress->flags & BLOCK_SHORT_TEXT)
		add_text_hash(scan, progress->text_hash);
	progress->use->zero_blocks += !progress->any_bits;
	uint64_t kept = progress->tail_start + (progress->flags & BLOCK_TEXT ? 1 : 0);
	if (kept < progress->group->size && progress->tail_weight)
		fills_add_end(&scan->fills, progress->group_index, FILL_TAIL, kept,
		              progress->tail_weight);
}

// Makes room for an edge from each word.
static bool fetch(struct block_scan *scan, uint64_t start, uint64_t end)
{
	size_t wanted = scan->edge_count + (end - start) / WORD_BYTES + 1;
	if (wanted > scan->edge_capacity && scan->edge_capacity < MAX_EDGES) {
		scan->edge_capacity =
		        MIN(2 * MAX(wanted, (size_t)scan->end - scan->first), MAX_EDGES);
		scan->edges = HUGE_RENEW(struct edge, scan->edges, scan->edge_capacity);
	}
	scan->prefetched_end = 0;
	return window_fetch(&scan->window, scan->memory, start, end);
}

static void scan_large_block(struct block_scan *scan, uint32_t block)
{
	struct progress progress = start_block(scan, block);
	uint64_t end = progress.start + progress.group->size;
	while (progress.done < progress.group->size) {
		uint64_t from = progress.start + progress.done;
		uint64_t count =
		        MIN(end - from, (window_limit(scan->memory, from) - from) & -WORD_BYTES);
		if (memory_is_late(scan->memory, scan->deadline) ||
		    !fetch(scan, from, from + count))
			return;
		scan_piece(scan, &progress, count);
	}
	finish_block(scan, &progress);
}

// As one function, it keeps a block's progress in registers.
static __attribute__((flatten)) void scan_fetched_blocks(struct block_scan *scan, uint32_t first,
                                                         uint32_t end)
{
	for (uint32_t block = first; block < end; block++) {
		struct progress progress = start_block(scan, block);
		scan_piece(scan, &progress, progress.group->size);
		finish_block(scan, &progress);
	}
}

// The same for less, where only the pointers are wanted.
static __attribute__((flatten)) void link_fetched_blocks(struct block_scan *scan, uint32_t first,
                                                         uint32_t end)
{
	for (uint32_t block = first; block < end; block++) {
		struct progress progress = start_block(scan, block);
		struct words words = {window_at(&scan->window, progress.start),
		                      progress.group->size / WORD_BYTES, progress.group_index, 0};
		prefetch_targets(scan, progress.start);
		scan_words(scan, &progress, &words, 0, words.count, NULL);
	}
}

// Reads the blocks from first on that fit one window, and returns the next.
static uint32_t scan_window(struct block_scan *scan, uint32_t first, uint32_t end, uint64_t *work)
{
	const struct heap *heap = scan->heap;
	uint64_t start = heap->starts[first], limit = window_limit(scan->memory, start),
	         reach = start;
	uint32_t after = first;
	for (; after < end && heap->starts[after] <= reach + MAX_SKIPPED_BYTES &&
	       heap->starts[after] + heap_group_of(heap, after)->size <= limit;
	     after++) {
		reach = heap->starts[after] + heap_group_of(heap, after)->size;
		*work += block_scan_work(heap_group_of(heap, after));
	}
	if (after == first) {
		*work += block_scan_work(heap_group_of(heap, first));
		scan_large_block(scan, first);
		return first + 1;
	}
	if (fetch(scan, start, reach)) {
		window_clear_if_blank(&scan->window);
		(heap->links_only ? link_fetched_blocks : scan_fetched_blocks)(scan, first, after);
	} else if (after == first + 1) {
		start_block(scan, first);
	} else {
		// What lies between two blocks may not be readable.
		for (uint32_t block = first; block < after; block++)
			scan_window(scan, block, block + 1, &(uint64_t){0});
	}
	return after;
}

void *block_scan_run(void *data)
{
	struct block_scan *scan = data;
	uint32_t block = scan->first;
	struct pace pace = pace_begin(scan->work, scan->deadline);
	while (block < scan->end && !memory_is_late(scan->memory, scan->deadline)) {
		uint64_t work = 0;
		block = scan_window(scan, block, scan->end, &work);
		uint64_t wanted = pace_step(&pace, work);
		for (work = 0; block < scan->end && work < wanted; block++)
			work += block_scan_work(heap_group_of(scan->heap, block));
	}
	scan->has_gaps = pace.has_skipped;
	scan->end = block;
	return NULL;
}
