#include "heap/glibc_caches.h"

#include "heap/block_index.h"

#define SMALL_BINS 64
#define MAX_BINS 76

struct striker {
	struct heap *heap;
	const struct memory *memory;
	const struct glibc_link *links;
	struct block_index index; // of the links' blocks alone
	uint8_t *is_struck;
	uint32_t broken_lists;
};

struct thread_cache {
	uint16_t counts[MAX_BINS]; // of blocks; from 2.42 on, of the room for more
	uint64_t firsts[MAX_BINS];
	size_t bins;
};

static uint64_t usable_in_bin(size_t bin)
{
	return MIN_CHUNK_BYTES + bin * CHUNK_ALIGNMENT - WORD_BYTES;
}

// NULL unless a block of that bin starts there, and holds a link.
static const struct glibc_link *find_link(const struct striker *striker, uint64_t start, size_t bin)
{
	const struct heap *linked = striker->index.heap;
	uint32_t link = block_index_find(&striker->index, start);
	if (link == NO_BLOCK || linked->starts[link] != start)
		return NULL;
	uint64_t usable = heap_group_of(linked, link)->size;
	return (bin < SMALL_BINS ? usable == usable_in_bin(bin)
	                         : usable > usable_in_bin(SMALL_BINS - 1))
	               ? &striker->links[link]
	               : NULL;
}

// A fast bin links chunks, and a thread cache blocks.
static void strike_list(struct striker *striker, uint64_t next, uint64_t offset, size_t bin)
{
	while (next) {
		const struct glibc_link *link = find_link(striker, next + offset, bin);
		if (!link || striker->is_struck[link->block]) {
			striker->broken_lists++;
			return;
		}
		striker->is_struck[link->block] = true;
		next = link->next;
	}
}

static bool read_cache(const struct striker *striker, uint32_t block, struct thread_cache *cache)
{
	uint64_t usable = heap_group_of(striker->heap, block)->size;
	uint8_t bytes[WIDE_THREAD_CACHE_USABLE_BYTES];
	// It may have been given a remainder that was too small to split off.
	usable -= usable == THREAD_CACHE_USABLE_BYTES + CHUNK_ALIGNMENT ||
	                          usable == WIDE_THREAD_CACHE_USABLE_BYTES + CHUNK_ALIGNMENT
	                  ? CHUNK_ALIGNMENT
	                  : 0;
	if ((usable != THREAD_CACHE_USABLE_BYTES && usable != WIDE_THREAD_CACHE_USABLE_BYTES) ||
	    !memory_read(striker->memory, striker->heap->starts[block], bytes, usable))
		return false;
	cache->bins = usable == THREAD_CACHE_USABLE_BYTES ? SMALL_BINS : MAX_BINS;
	memcpy(cache->counts, bytes, cache->bins * sizeof(*cache->counts));
	memcpy(cache->firsts, bytes + cache->bins * sizeof(*cache->counts),
	       cache->bins * sizeof(*cache->firsts));
	return true;
}

enum likeness {
	UNLIKE,
	ALL_ZERO,
	LIKE,
};

// Each list must lead to a block of its own size. One that a running thread is changing may not.
static enum likeness judge_cache(const struct striker *striker, const struct thread_cache *cache)
{
	size_t fitting = 0, odd = 0, empty = 0;
	uint16_t empty_count = 0;
	for (size_t bin = 0; cache->bins == MAX_BINS && bin < MAX_BINS; bin++)
		empty_count = MAX(empty_count, cache->counts[bin]);
	for (size_t bin = 0; bin < cache->bins; bin++) {
		bool is_empty = cache->counts[bin] == empty_count;
		if (is_empty && !cache->firsts[bin])
			empty++;
		else if (cache->firsts[bin] && find_link(striker, cache->firsts[bin], bin))
			fitting++;
		else if (cache->firsts[bin] % CHUNK_ALIGNMENT ||
		         (cache->firsts[bin] &&
		          !mappings_find(striker->memory->mappings, cache->firsts[bin])))
			return UNLIKE;
		else
			odd++;
	}
	if (empty == cache->bins)
		return empty_count ? LIKE : cache->bins == SMALL_BINS ? ALL_ZERO : UNLIKE;
	return fitting && odd <= SMALL_BINS / 2 + fitting ? LIKE : UNLIKE;
}

static bool starts_segment(const struct glibc_arenas *arenas, uint64_t start)
{
	for (guint i = 0; i < arenas->segments->len; i++)
		if (g_array_index(arenas->segments, struct glibc_segment, i).start ==
		    start - CHUNK_HEAD_BYTES)
			return true;
	return false;
}

// An empty cache is a block of zeros like any other. Each thread that has no cache yet is given one
// of those: the first block of an arena if it can be.
static void strike_thread_caches(struct striker *striker, const struct glibc_arenas *arenas)
{
	const struct heap *heap = striker->heap;
	g_autoptr(GArray) zeroed = g_array_new(false, false, sizeof(uint32_t));
	guint lacking = striker->memory->threads->len;
	for (uint32_t block = 0; block < heap->block_count; block++) {
		if (heap_group_of(heap, block)->size < THREAD_CACHE_USABLE_BYTES)
			continue;
		struct thread_cache cache;
		enum likeness likeness =
		        !striker->is_struck[block] && read_cache(striker, block, &cache)
		                ? judge_cache(striker, &cache)
		                : UNLIKE;
		if (likeness == ALL_ZERO && starts_segment(arenas, heap->starts[block]))
			likeness = LIKE;
		if (likeness == ALL_ZERO && zeroed->len < lacking)
			g_array_append_val(zeroed, block);
		if (likeness != LIKE)
			continue;
		striker->is_struck[block] = true;
		lacking -= lacking > 0;
		for (size_t bin = 0; bin < cache.bins; bin++)
			strike_list(striker, cache.firsts[bin], 0, bin);
	}
	for (guint i = 0; i < MIN(lacking, zeroed->len); i++)
		striker->is_struck[g_array_index(zeroed, uint32_t, i)] = true;
}

static void drop_struck_blocks(struct heap *heap, const uint8_t *is_struck)
{
	uint32_t kept = 0;
	for (uint32_t first = 0, end; first < heap->block_count; first = end + 1) {
		const uint8_t *struck = memchr(is_struck + first, true, heap->block_count - first);
		end = struck ? (uint32_t)(struck - is_struck) : heap->block_count;
		if (struck)
			heap_group_of(heap, end)->blocks--;
		memmove(heap->starts + kept, heap->starts + first,
		        (end - first) * sizeof(*heap->starts));
		memmove(heap->groups_of + kept, heap->groups_of + first,
		        (end - first) * sizeof(*heap->groups_of));
		kept += end - first;
	}
	heap->block_count = kept;
}

uint32_t glibc_caches_strike(struct heap *heap, const struct memory *memory,
                             const struct glibc_arenas *arenas, const GArray *links)
{
	const struct glibc_link *all = (const void *)links->data;
	g_autofree uint64_t *starts = g_new(uint64_t, links->len);
	g_autofree uint32_t *groups_of = g_new(uint32_t, links->len);
	for (guint i = 0; i < links->len; i++) {
		starts[i] = heap->starts[all[i].block];
		groups_of[i] = heap->groups_of[all[i].block];
	}
	struct heap linked = {.groups = heap->groups,
	                      .block_count = links->len,
	                      .starts = starts,
	                      .groups_of = groups_of};
	// Few pages of this are ever touched.
	g_autofree uint8_t *is_struck = g_malloc0(heap->block_count + 1);
	struct striker striker = {heap, memory, all, block_index_new(&linked), is_struck, 0};
	for (guint i = 0; i < arenas->fast_bins->len; i++) {
		uint64_t firsts[FAST_BINS] = {0};
		memory_read(memory, g_array_index(arenas->fast_bins, uint64_t, i), firsts,
		            sizeof(firsts));
		for (size_t bin = 0; bin < FAST_BINS; bin++)
			strike_list(&striker, firsts[bin], CHUNK_HEAD_BYTES, bin);
	}
	strike_thread_caches(&striker, arenas);
	block_index_clear(&striker.index);
	drop_struck_blocks(heap, is_struck);
	return striker.broken_lists;
}
