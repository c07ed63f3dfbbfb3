#include "heap/glibc_arenas.h"

#include "base/failure.h"
#include "base/order.h"
#include "common/allocator_model.h"

#include <inttypes.h>

#define WORD 8
#define MAX_SEARCHED_BYTES (64 << 20) // of one mapping
#define MAX_ARENAS 4096
#define MAX_SEGMENTS (1 << 18)
// Other arenas grow in segments that are aligned to their greatest size: 64 MiB, or 4 huge pages.
#define MIN_SEGMENT_ALIGNMENT (UINT64_C(1) << 18)
#define MAX_SEGMENT_ALIGNMENT (UINT64_C(1) << 32)
#define USUAL_SEGMENT_ALIGNMENT (UINT64_C(1) << 26)
#define MAX_SEGMENT_HEAD_BYTES 64
#define MAX_GROWTH_BYTES (1 << 30) // since the mappings were listed
#define ATTEMPTS 8

struct segment_head {
	uint64_t arena;
	uint64_t previous;
	uint64_t bytes;
};

// The writable data of one file.
struct data {
	uint64_t start;
	size_t count;
	uint64_t *words;
};

struct finder {
	struct glibc_arenas *arenas;
	const struct memory *memory;
	uint64_t bins_at;    // in every arena
	uint64_t most_bytes; // that an arena can have
};

// Its bins are circular lists, and the last is always empty: it points at itself.
static bool ends_bins(const struct data *data, size_t index)
{
	uint64_t self = data->start + index * WORD - CHUNK_HEAD_BYTES;
	return data->words[index] == self && data->words[index + 1] == self &&
	       data->words[index + 2] != self + CHUNK_HEAD_BYTES;
}

static bool is_main_arena(const struct finder *finder, uint64_t main)
{
	uint64_t arena = main;
	for (int count = 0; arena && count < MAX_ARENAS; count++)
		if ((arena = memory_word(finder->memory,
		                         arena + finder->bins_at + ARENA_NEXT_AT)) == main)
			return true;
	return false;
}

// The heap may have grown since the mappings were listed, so only its start is looked up.
static bool add_segment(struct finder *finder, struct glibc_segment segment)
{
	g_array_append_val(finder->arenas->segments, segment);
	const struct mapping *first = mappings_find(finder->memory->mappings, segment.start);
	return segment.start < segment.end && finder->arenas->segments->len <= MAX_SEGMENTS &&
	       first && first->writable && segment.end - segment.start <= finder->most_bytes &&
	       memory_read(finder->memory, segment.end - WORD, &(uint64_t){0}, WORD);
}

static bool starts_heap(const struct memory *memory, uint64_t address)
{
	uint64_t size_word =
	        memory_word(memory, round_up(address, CHUNK_ALIGNMENT) + CHUNK_SIZE_AT);
	return size_word >= MIN_CHUNK_BYTES && size_word % CHUNK_ALIGNMENT == CHUNK_PREVIOUS_IN_USE;
}

// glibc's parameters have the start of the brk heap after the total of mapped blocks and its peak.
// The top chunk's size is no guide to it: a growing program has cut that chunk before it is read.
// Returns 0 if no start fits the top and the heap's size.
static uint64_t find_base(struct finder *finder, const struct data *data, uint64_t top,
                          uint64_t bytes)
{
	const struct memory *memory = finder->memory;
	uint64_t base = 0;
	for (size_t i = 2; i < data->count; i++) {
		const uint64_t *word = &data->words[i];
		if (word[0] <= top && top - word[0] < bytes && (!base || word[0] < base) &&
		    word[-2] <= word[-1] && word[-1] != word[0] &&
		    (word[-2] | word[-1] | (word[0] + bytes)) % memory->page_bytes == 0 &&
		    starts_heap(memory, word[0])) {
			finder->arenas->mapped_bytes_at = data->start + (i - 2) * WORD;
			base = word[0];
		}
	}
	return base;
}

static bool add_main_segment(struct finder *finder, const struct data *data, uint64_t arena)
{
	const struct memory *memory = finder->memory;
	uint64_t bins = arena + finder->bins_at, top_at = bins + ARENA_TOP_AT;
	uint64_t top = memory_word(memory, top_at);
	uint64_t bytes = memory_word(memory, bins + ARENA_SYSTEM_BYTES_AT);
	if (!bytes)
		return true;
	if ((uint32_t)memory_word(memory, arena + ARENA_FLAGS_AT) & ARENA_IS_SCATTERED) {
		g_array_append_vals(finder->arenas->scattered,
		                    &(struct glibc_scattered){top_at, bytes}, 1);
		return true;
	}
	uint64_t base = find_base(finder, data, top, bytes);
	return base && add_segment(finder, (struct glibc_segment){round_up(base, CHUNK_ALIGNMENT),
	                                                          base + bytes, top_at, true});
}

static uint64_t find_last_segment(const struct memory *memory, uint64_t arena, uint64_t top)
{
	if (memory_word(memory, top & -USUAL_SEGMENT_ALIGNMENT) == arena &&
	    memory_word(memory, (top & -USUAL_SEGMENT_ALIGNMENT) + 2 * WORD) >
	            top % USUAL_SEGMENT_ALIGNMENT)
		return top & -USUAL_SEGMENT_ALIGNMENT;
	for (uint64_t unit = MIN_SEGMENT_ALIGNMENT; unit <= MAX_SEGMENT_ALIGNMENT; unit *= 2)
		if (memory_word(memory, top & -unit) == arena)
			return top & -unit;
	return 0;
}

// The arena itself lies in its first segment, after the head.
static bool add_other_segments(struct finder *finder, uint64_t arena)
{
	const struct memory *memory = finder->memory;
	uint64_t bins = arena + finder->bins_at, top_at = bins + ARENA_TOP_AT;
	uint64_t head_bytes = arena % MIN_SEGMENT_ALIGNMENT, bytes = 0;
	struct segment_head head = {
	        .previous = find_last_segment(memory, arena, memory_word(memory, top_at))};
	for (uint64_t base; (base = head.previous); bytes += head.bytes) {
		if (head_bytes > MAX_SEGMENT_HEAD_BYTES || base % MIN_SEGMENT_ALIGNMENT ||
		    !memory_read(memory, base, &head, sizeof(head)) || head.arena != arena ||
		    bytes > finder->most_bytes || head.bytes % CHUNK_ALIGNMENT)
			return false;
		uint64_t start = head.previous ? base + head_bytes : bins + ARENA_END_AT;
		if (!add_segment(finder, (struct glibc_segment){round_up(start, CHUNK_ALIGNMENT),
		                                                base + head.bytes, top_at, false}))
			return false;
	}
	return bytes && bytes == memory_word(memory, bins + ARENA_SYSTEM_BYTES_AT);
}

// An arena that is growing disagrees with itself for a moment.
static bool add_arena(struct finder *finder, const struct data *data, uint64_t arena, bool is_main)
{
	GArray *segments = finder->arenas->segments;
	guint count = segments->len;
	if (finder->bins_at == BINS_AFTER_FAST_BINS)
		g_array_append_vals(finder->arenas->fast_bins, &(uint64_t){arena + FAST_BINS_AT},
		                    1);
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (is_main ? add_main_segment(finder, data, arena)
		            : add_other_segments(finder, arena))
			return true;
		g_array_set_size(segments, count);
		g_usleep(100UL << attempt);
	}
	return false;
}

static bool add_arenas(struct finder *finder, const struct data *data, uint64_t main,
                       GError **error)
{
	uint64_t arena = main;
	finder->arenas->is_found = true;
	do {
		if (finder->arenas->fast_bins->len > MAX_ARENAS ||
		    !add_arena(finder, data, arena, arena == main))
			return fail(error,
			            "the arena at 0x%" PRIx64
			            " disagrees with the memory that it holds",
			            arena);
		arena = memory_word(finder->memory, arena + finder->bins_at + ARENA_NEXT_AT);
	} while (arena != main);
	return true;
}

static bool search_mapping(struct finder *finder, const struct mapping *mapping, GError **error)
{
	static const uint64_t bins_places[] = {BINS_AFTER_FAST_BINS, BINS_WITHOUT_FAST_BINS};
	size_t bytes = MIN(mapping->end - mapping->start, MAX_SEARCHED_BYTES);
	g_autofree uint64_t *words = g_malloc(bytes);
	struct data data = {
	        mapping->start,
	        finder->memory->read(finder->memory, mapping->start, words, bytes) / WORD, words};
	for (size_t last = 2 * (ARENA_BINS - 1); last + 2 < data.count; last++) {
		for (size_t i = 0; i < G_N_ELEMENTS(bins_places) && ends_bins(&data, last); i++) {
			finder->bins_at = bins_places[i];
			uint64_t main =
			        data.start + (last - 2 * (ARENA_BINS - 1)) * WORD - finder->bins_at;
			if (is_main_arena(finder, main))
				return add_arenas(finder, &data, main, error);
		}
	}
	return true;
}

static bool is_libc(const struct mapping *mapping)
{
	return strstr(mapping->path, "/libc.so") || strstr(mapping->path, "/libc-2.");
}

static int compare_segments(const void *left, const void *right)
{
	return ORDER(((const struct glibc_segment *)left)->start,
	             ((const struct glibc_segment *)right)->start);
}

void glibc_arenas_sort(struct glibc_arenas *arenas)
{
	g_array_sort(arenas->segments, compare_segments);
}

bool glibc_arenas_find(struct glibc_arenas *arenas, const struct memory *memory, GError **error)
{
	*arenas = (struct glibc_arenas){
	        .segments = g_array_new(false, false, sizeof(struct glibc_segment)),
	        .fast_bins = g_array_new(false, false, sizeof(uint64_t)),
	        .scattered = g_array_new(false, false, sizeof(struct glibc_scattered))};
	struct finder finder = {arenas, memory, 0,
	                        mappings_writable_bytes(memory) + MAX_GROWTH_BYTES};
	const struct mapping *mappings = (const void *)memory->mappings->data;
	// A static program has the arena in its own data, and dlmopen adds a second libc.
	bool has_libc = false;
	for (guint i = 0; i < memory->mappings->len; i++)
		has_libc |= is_libc(&mappings[i]);
	for (guint i = 0; i < memory->mappings->len; i++)
		if (mappings[i].writable && !mappings[i].shared && mapping_is_file(&mappings[i]) &&
		    (!has_libc || is_libc(&mappings[i])) &&
		    !search_mapping(&finder, &mappings[i], error))
			return false;
	glibc_arenas_sort(arenas);
	const struct glibc_segment *segments = (const void *)arenas->segments->data;
	for (guint i = 1; i < arenas->segments->len; i++)
		if (segments[i].start < segments[i - 1].end)
			return fail(error, "two arenas claim 0x%" PRIx64, segments[i].start);
	return true;
}

void glibc_arenas_clear(struct glibc_arenas *arenas)
{
	g_array_unref(arenas->segments);
	g_array_unref(arenas->fast_bins);
	g_array_unref(arenas->scattered);
}
