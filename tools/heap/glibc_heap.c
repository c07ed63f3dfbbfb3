#include "heap/glibc_heap.h"

#include "base/failure.h"
#include "base/word_map.h"
#include "common/allocator_model.h"
#include "heap/glibc_caches.h"
#include "heap/glibc_mapped.h"

#include <inttypes.h>

#define LISTED_SIZES 256
#define MARKED_BYTES (MARKED_WORDS * WORD_BYTES)
#define PREFETCHED_BYTES 512
#define SMALL_WINDOW_BYTES 16384
// Readings of a stretch that changes meanwhile, before it is skipped.
#define ATTEMPTS 12
#define CHECKPOINTS 8
#define RESUMING_CHUNKS 8

// Where the walk may start again.
struct checkpoint {
	uint64_t chunk;
	uint32_t block_count;
	guint link_count;
};

struct walker {
	struct glibc_walk *walk;
	const struct memory *memory;
	struct heap *heap;
	struct glibc_arenas arenas;
	uint64_t chunks_start, chunks_span;  // of all segments
	GArray *links;                       // struct glibc_link
	uint32_t plain_groups[LISTED_SIZES]; // 1 + the index, by size
	struct word_map groups;
	struct checkpoint checkpoints[CHECKPOINTS]; // the latest first
	struct window window;
};

// How the walk of some chunks has ended.
enum outcome {
	GOES_ON,
	AT_END,
	AT_FOREIGN_BYTES, // the program has called sbrk itself
	BROKEN,
};

static uint32_t find_group(struct walker *walker, uint32_t mark, uint64_t usable,
                           uint64_t footprint)
{
	struct heap *heap = walker->heap;
	uint64_t key =
	        (usable * UINT64_C(0x9e3779b97f4a7c15) + footprint) * UINT64_C(0x9e3779b97f4a7c15) +
	        mark;
	uint32_t group = (uint32_t)word_map_intern(&walker->groups, key, heap->groups->len + 1) - 1;
	return group < heap->groups->len ? group : heap_add_group(heap, mark, usable, footprint, 0);
}

static uint32_t mark_of(const struct walker *walker, const uint64_t *words, uint64_t usable)
{
	const struct glibc_walk *walk = walker->walk;
	return walk->marker ? walk->marker(walk->marker_data, words, usable) : 0;
}

static void add_chunk(struct walker *walker, uint64_t chunk, uint64_t size, uint64_t *words)
{
	uint64_t start = chunk + CHUNK_HEAD_BYTES, usable = size - WORD_BYTES;
	for (size_t i = usable / WORD_BYTES; i < MARKED_WORDS; i++)
		words[i] = 0;
	uint32_t mark = mark_of(walker, words, usable), block = walker->heap->block_count;
	uint32_t *plain = !mark && size / CHUNK_ALIGNMENT < LISTED_SIZES
	                          ? &walker->plain_groups[size / CHUNK_ALIGNMENT]
	                          : &(uint32_t){0};
	*plain = *plain ?: 1 + find_group(walker, mark, usable, size);
	heap_add_block(walker->heap, start, *plain - 1);
	uint64_t next = glibc_reveal_link(start, words[0]);
	if (next % CHUNK_ALIGNMENT == 0 &&
	    (!next || next - walker->chunks_start < walker->chunks_span) &&
	    walker->heap->block_count > block)
		g_array_append_vals(walker->links, &(struct glibc_link){next, block}, 1);
}

// The stubs that close a segment are too small to be chunks.
static bool is_plausible(const struct glibc_segment *segment, uint64_t chunk, uint64_t size_word)
{
	uint64_t size = size_word & ~CHUNK_FLAGS;
	return size % CHUNK_ALIGNMENT == 0 && size >= MIN_CHUNK_BYTES &&
	       size <= segment->end - chunk &&
	       !(size_word &
	         (segment->is_main ? CHUNK_MAPPED | CHUNK_OF_OTHER_ARENA : CHUNK_MAPPED));
}

// For a chunk that is not followed by another. A running program may have moved the end.
static enum outcome judge_last(const struct walker *walker, const struct glibc_segment *segment,
                               uint64_t chunk, uint64_t size_word)
{
	uint64_t size = size_word & ~CHUNK_FLAGS, left = segment->end - chunk;
	if (size == left ? size_word & CHUNK_PREVIOUS_IN_USE
	                 : left <= 2 * MIN_CHUNK_BYTES - CHUNK_HEAD_BYTES && size < MIN_CHUNK_BYTES)
		return AT_END;
	if (size == CHUNK_HEAD_BYTES && segment->is_main &&
	    memory_word(walker->memory, chunk + size + CHUNK_SIZE_AT) ==
	            (CHUNK_HEAD_BYTES | CHUNK_PREVIOUS_IN_USE))
		return AT_FOREIGN_BYTES;
	uint64_t top = memory_word(walker->memory, segment->top_at);
	bool has_grown = size > left && size % CHUNK_ALIGNMENT == 0 && top > chunk &&
	                 size <= top - chunk && top - chunk < UINT32_MAX;
	return chunk == top || (has_grown && !walker->walk->is_still) ? AT_END : BROKEN;
}

// Only the next chunk says whether one is in use. Those of another arena also say so themselves,
// unlike a small remainder before the stubs.
static enum outcome step(struct walker *walker, const struct glibc_segment *segment,
                         uint64_t *chunk)
{
	const struct window *window = &walker->window;
	uint64_t size_word = load_word(window_at(window, *chunk + CHUNK_SIZE_AT));
	uint64_t size = size_word & ~CHUNK_FLAGS, next = *chunk + size, head[2];
	__builtin_prefetch(window_at(window, *chunk) + PREFETCHED_BYTES);
	if (!is_plausible(segment, *chunk, size_word) || next == segment->end)
		return judge_last(walker, segment, *chunk, size_word);
	if (next + CHUNK_HEAD_BYTES <= window->end)
		memcpy(head, window_at(window, next), sizeof(head));
	else if (!memory_read(walker->memory, next, head, sizeof(head)))
		return judge_last(walker, segment, *chunk, size_word);
	if (!(head[1] & CHUNK_PREVIOUS_IN_USE)) {
		// What looks free may be the top, after the heap has shrunk.
		if (head[0] != size)
			return judge_last(walker, segment, *chunk, size_word);
	} else if (segment->is_main || size_word & CHUNK_OF_OTHER_ARENA) {
		uint64_t words[MARKED_WORDS];
		memcpy(words, window_at(window, *chunk + CHUNK_HEAD_BYTES), sizeof(words));
		add_chunk(walker, *chunk, size, words);
	}
	*chunk = next;
	return GOES_ON;
}

// After a large chunk, little is fetched: the next may be as large.
static enum outcome walk_window(struct walker *walker, const struct glibc_segment *segment,
                                uint64_t *chunk)
{
	struct window *window = &walker->window;
	uint64_t limit = *chunk > window->end + SMALL_WINDOW_BYTES
	                         ? *chunk + SMALL_WINDOW_BYTES
	                         : window_limit(walker->memory, *chunk) - MARKED_BYTES;
	uint64_t end = MIN(limit, segment->end);
	// The heap may have shrunk.
	if (!window_fetch(window, walker->memory, *chunk, end) &&
	    !window_fetch(window, walker->memory, *chunk,
	                  end = MIN(round_up(*chunk + CHUNK_HEAD_BYTES + MARKED_BYTES + 1,
	                                     walker->memory->page_bytes),
	                            end)))
		return judge_last(walker, segment, *chunk, 0);
	window_clear_if_blank(window);
	uint64_t last = end - CHUNK_HEAD_BYTES - (end == segment->end ? 0 : MARKED_BYTES);
	enum outcome outcome = GOES_ON;
	while (outcome == GOES_ON && *chunk <= last)
		outcome = step(walker, segment, chunk);
	return outcome;
}

static bool starts_chain(const struct walker *walker, const struct glibc_segment *segment,
                         uint64_t chunk)
{
	for (int count = 0; count < RESUMING_CHUNKS && chunk != segment->end; count++) {
		uint64_t size_word =
		        chunk + CHUNK_HEAD_BYTES <= walker->window.end
		                ? load_word(window_at(&walker->window, chunk + CHUNK_SIZE_AT))
		                : memory_word(walker->memory, chunk + CHUNK_SIZE_AT);
		if (count && size_word >> 1 == CHUNK_HEAD_BYTES >> 1)
			return true;
		if (!is_plausible(segment, chunk, size_word) ||
		    (!count && !(size_word & CHUNK_PREVIOUS_IN_USE)))
			return false;
		chunk += size_word & ~CHUNK_FLAGS;
	}
	return true;
}

// The first address from which some chunks follow each other; or the end.
static uint64_t find_resumption(struct walker *walker, const struct glibc_segment *segment,
                                uint64_t chunk)
{
	struct window *window = &walker->window;
	for (; chunk < segment->end; chunk = window->end) {
		uint64_t end = MIN(window_limit(walker->memory, chunk), segment->end);
		if (!window_fetch(window, walker->memory, chunk, end) || window->is_blank)
			continue;
		for (; chunk < end; chunk += CHUNK_ALIGNMENT)
			if (starts_chain(walker, segment, chunk))
				return chunk;
	}
	return segment->end;
}

static struct checkpoint checkpoint_at(const struct walker *walker, uint64_t chunk)
{
	return (struct checkpoint){chunk, walker->heap->block_count, walker->links->len};
}

static uint64_t begin_at(struct walker *walker, struct checkpoint checkpoint)
{
	for (int i = 0; i < CHECKPOINTS; i++)
		walker->checkpoints[i] = checkpoint;
	while (walker->heap->block_count > checkpoint.block_count)
		heap_group_of(walker->heap, --walker->heap->block_count)->blocks--;
	walker->heap->listed_end =
	        MIN(walker->heap->listed_end, checkpoint.chunk + CHUNK_HEAD_BYTES);
	g_array_set_size(walker->links, checkpoint.link_count);
	return checkpoint.chunk;
}

// Where a running program has cut or joined chunks under the walk, that stretch is read again.
static bool walk_segment(struct walker *walker, const struct glibc_segment *segment, GError **error)
{
	uint64_t chunk = begin_at(walker, checkpoint_at(walker, segment->start));
	uint64_t first_break = 0, farthest_break = 0;
	bool is_same_break = false;
	for (int attempt = 0; chunk < segment->end;) {
		memmove(walker->checkpoints + 1, walker->checkpoints,
		        (CHECKPOINTS - 1) * sizeof(*walker->checkpoints));
		walker->checkpoints[0] = checkpoint_at(walker, chunk);
		enum outcome outcome = walk_window(walker, segment, &chunk);
		if (outcome == AT_END)
			break;
		if (outcome == AT_FOREIGN_BYTES) {
			uint64_t start = chunk + MIN_CHUNK_BYTES;
			chunk = begin_at(
			        walker,
			        checkpoint_at(walker, find_resumption(walker, segment, start)));
			address_range_add(walker->heap->program_ranges, start, chunk);
		}
		if (outcome != BROKEN)
			continue;
		if (chunk >= farthest_break + WINDOW_BYTES) {
			attempt = 0;
			first_break = farthest_break = chunk;
			is_same_break = true;
		}
		is_same_break &= chunk == first_break;
		if (!walker->walk->is_still && ++attempt < ATTEMPTS) {
			g_usleep(100UL * (gulong)attempt);
			chunk = begin_at(
			        walker,
			        walker->checkpoints[attempt < ATTEMPTS / 2 ? 1 : CHECKPOINTS - 1]);
			continue;
		}
		if (is_same_break && !walker->heap->moved)
			return fail(error, "there is no valid chunk at 0x%" PRIx64, chunk);
		uint64_t resumption = find_resumption(walker, segment, chunk + CHUNK_ALIGNMENT);
		walker->walk->missed_bytes += resumption - chunk;
		chunk = begin_at(walker, checkpoint_at(walker, resumption));
	}
	return true;
}

static void add_mapped_block(struct walker *walker, const struct glibc_mapped_block *block)
{
	uint64_t words[MARKED_WORDS] = {0};
	memory_read(walker->memory, block->start, words, sizeof(words));
	uint32_t mark = mark_of(walker, words, block->usable_bytes);
	heap_add_block(walker->heap, block->start,
	               find_group(walker, mark, block->usable_bytes, block->footprint));
}

static bool walk_all(struct walker *walker, GError **error)
{
	g_autoptr(GArray) mapped =
	        glibc_mapped_find(&walker->arenas, walker->memory, &walker->walk->missed_bytes);
	const struct glibc_mapped_block *blocks = (const void *)mapped->data;
	const struct glibc_segment *segments = (const void *)walker->arenas.segments->data;
	guint count = walker->arenas.segments->len, next_block = 0;
	uint64_t bytes = 0;
	walker->chunks_start = count ? segments[0].start : 0;
	walker->chunks_span = count ? segments[count - 1].end - segments[0].start : 0;
	for (guint i = 0; i < count; i++)
		bytes += segments[i].end - segments[i].start;
	heap_expect(walker->heap, bytes);
	for (guint i = 0; i <= count; i++) {
		while (next_block < mapped->len &&
		       (i == count || blocks[next_block].start < segments[i].start))
			add_mapped_block(walker, &blocks[next_block++]);
		if (i < count && !walk_segment(walker, &segments[i], error))
			return false;
	}
	return true;
}

// The program's own sbrk, or that for a static program's thread-local variables, may lie on either
// side of glibc's. After the end of a heap that moves, it is more likely new chunks.
static void add_foreign_ends(const struct walker *walker)
{
	GArray *ranges = walker->heap->program_ranges;
	const struct glibc_segment *segments = (const void *)walker->arenas.segments->data;
	for (guint i = 0; i < walker->arenas.segments->len; i++) {
		const struct mapping *mapping =
		        mappings_find(walker->memory->mappings, segments[i].start);
		if (!mapping || !g_str_equal(mapping->path, "[heap]"))
			continue;
		if (mapping->start + CHUNK_ALIGNMENT <= segments[i].start)
			address_range_add(ranges, mapping->start, segments[i].start);
		if (segments[i].end < mapping->end && !walker->heap->moved)
			address_range_add(ranges, segments[i].end, mapping->end);
	}
	g_array_sort(ranges, address_range_compare);
}

// A core names no mapping but those of files.
static void name_mappings(struct memory *memory, const GArray *segments)
{
	for (guint i = 0; i < segments->len; i++) {
		struct glibc_segment segment = g_array_index(segments, struct glibc_segment, i);
		struct mapping *mapping =
		        (struct mapping *)mappings_find(memory->mappings, segment.end - 1);
		if (mapping && !*mapping->path && mapping->end == segment.end &&
		    mapping->start >= (segment.start & -memory->page_bytes))
			mapping->path = g_intern_static_string("[heap]");
	}
}

bool glibc_list_blocks(struct glibc_walk *walk, struct memory *memory, struct heap *heap,
                       GError **error)
{
	g_autofree struct walker *walker = g_new0(struct walker, 1);
	g_autoptr(GArray) links = g_array_new(false, false, sizeof(struct glibc_link));
	walker->walk = walk;
	walker->memory = memory;
	walker->heap = heap;
	walker->links = links;
	bool is_understood = glibc_arenas_find(&walker->arenas, memory, error) &&
	                     (!walker->arenas.is_found || walk_all(walker, error));
	walk->is_found = walker->arenas.is_found;
	if (is_understood) {
		walk->unsettled_lists = glibc_caches_strike(heap, memory, &walker->arenas, links);
		for (guint i = 0; i < heap->groups->len; i++)
			heap->footprint +=
			        heap_group(heap, i)->blocks * heap_group(heap, i)->footprint;
		add_foreign_ends(walker);
		name_mappings(memory, walker->arenas.segments);
	}
	glibc_arenas_clear(&walker->arenas);
	word_map_clear(&walker->groups);
	return is_understood;
}
