#include "heap/thread_arenas.h"

#include "heap/window.h"

#define HEAP_BYTES (UINT64_C(64) << 20)
#define MAX_HEAP_HEADER_BYTES 64
#define ARENA_TOP_OFFSET 96
#define ARENA_STATE_BYTES 2200
#define CHUNK_HEADER_BYTES 16
#define MIN_CHUNK_BYTES 32
#define PREVIOUS_IN_USE 1
#define MAX_FAST_CHUNK_BYTES 128
#define CACHE_BINS 64
#define MIN_WALKED_BYTES (256 << 10)

// What marks a chunk in any thread's cache. The first chunk of the main heap is the main thread's
// cache, and any chunk in that has it. 0 if there is none.
static uint64_t find_cache_key(const struct memory *memory)
{
	struct {
		uint64_t header[2];
		uint16_t counts[CACHE_BINS];
		uint64_t chunks[CACHE_BINS];
	} cache = {0};
	for (guint i = 0; i < memory->mappings->len && !cache.header[1]; i++) {
		const struct mapping *mapping = &g_array_index(memory->mappings, struct mapping, i);
		if (g_str_equal(mapping->path, "[heap]"))
			memory_read_resident(memory, mapping->start, &cache, sizeof(cache));
	}
	uint64_t key = 0;
	for (int bin = 0;
	     (cache.header[1] & -CHUNK_HEADER_BYTES) == sizeof(cache) && bin < CACHE_BINS; bin++)
		if (cache.counts[bin] &&
		    memory_read_resident(memory, cache.chunks[bin] + WORD_BYTES, &key, sizeof(key)))
			break;
	return key;
}

// A trim first merges the fast bins' chunks, and so all that is free below the top chunk becomes
// part of it, down to the last chunk that a thread has cached. No live block lies in the range.
static uint64_t past_cached_chunks(const struct memory *memory, uint64_t chunk, uint64_t top)
{
	g_autofree struct window *window = g_new0(struct window, 1);
	uint64_t key = find_cache_key(memory), free_start = chunk;
	bool stays_if_in_use = false; // the chunk before
	while (chunk <= top) {
		if (chunk + MIN_CHUNK_BYTES > window->end) {
			if (!window_fetch(window, memory, chunk,
			                  MIN(window_limit(memory, chunk), top + MIN_CHUNK_BYTES)))
				return top;
			window_clear_if_blank(window);
		}
		uint64_t size_word = load_word(window_at(window, chunk + WORD_BYTES));
		uint64_t bytes = size_word & -CHUNK_HEADER_BYTES;
		if (bytes < MIN_CHUNK_BYTES || bytes > HEAP_BYTES)
			return top;
		if (stays_if_in_use && size_word & PREVIOUS_IN_USE)
			free_start = chunk;
		stays_if_in_use = bytes > MAX_FAST_CHUNK_BYTES ||
		                  (key && load_word(window_at(window, chunk + CHUNK_HEADER_BYTES +
		                                                              WORD_BYTES)) == key);
		chunk += bytes;
	}
	return free_start;
}

// The first chunk after the last block below the top, or else the heap's first.
static uint64_t past_blocks(const struct block_index *index, uint64_t first_chunk, uint64_t top)
{
	const struct heap *heap = index->heap;
	uint32_t after = block_index_next(index, top + CHUNK_HEADER_BYTES);
	if (!after || heap->starts[after - 1] < first_chunk)
		return first_chunk;
	return heap->starts[after - 1] - CHUNK_HEADER_BYTES +
	       heap_group_of(heap, after - 1)->footprint;
}

// An arena's state lies between the header and the chunks of its first heap.
static uint64_t first_chunk_of(uint64_t start, uint64_t arena)
{
	uint64_t bytes = arena % HEAP_BYTES + (arena - start < HEAP_BYTES ? ARENA_STATE_BYTES : 0);
	return start + ((bytes + CHUNK_HEADER_BYTES - 1) & -CHUNK_HEADER_BYTES);
}

struct heap_header {
	uint64_t arena, previous, bytes, usable_bytes;
};

static bool read_header(const struct memory *memory, uint64_t start, struct heap_header *header)
{
	return memory_read_resident(memory, start, header, sizeof(*header)) &&
	       header->arena % HEAP_BYTES - 1 < MAX_HEAP_HEADER_BYTES &&
	       header->previous % HEAP_BYTES == 0 && header->bytes &&
	       header->bytes <= header->usable_bytes && header->usable_bytes <= HEAP_BYTES;
}

bool thread_arenas_starts_heap(const struct memory *memory, uint64_t address)
{
	return address % HEAP_BYTES == 0 && read_header(memory, address, &(struct heap_header){0});
}

void thread_arenas_find(const struct block_index *index, const struct memory *memory,
                        const struct mapping *mapping, struct thread_arenas *arenas)
{
	for (uint64_t start = (mapping->start + HEAP_BYTES - 1) & -HEAP_BYTES; start < mapping->end;
	     start += HEAP_BYTES) {
		struct heap_header header;
		uint64_t end = MIN(start + HEAP_BYTES, mapping->end), top = 0;
		if (!read_header(memory, start, &header))
			continue;
		address_range_add(arenas->heaps, start, end);
		arenas->bytes += header.bytes;
		word_map_intern(&arenas->sizes, header.arena, 1);
		uint64_t bytes = word_map_find(&arenas->sizes, header.arena)->value += header.bytes;
		arenas->largest_bytes = MAX(arenas->largest_bytes, bytes);
		memory_read_resident(memory, header.arena + ARENA_TOP_OFFSET, &top, sizeof(top));
		if (top < start || top >= end)
			continue;
		uint64_t chunk = past_blocks(index, first_chunk_of(start, header.arena), top);
		bool is_far = !index->heap->lacks_blocks && chunk + MIN_WALKED_BYTES < top;
		address_range_add(arenas->tops,
		                  is_far ? past_cached_chunks(memory, chunk, top) : top, end);
	}
}
