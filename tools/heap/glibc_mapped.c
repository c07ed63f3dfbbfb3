#include "heap/glibc_mapped.h"

#include "common/allocator_model.h"

#define WORD 8
#define USES_HUGE_PAGES 1 // in the first word, from 2.43 on

struct search {
	struct glibc_arenas *arenas;
	const struct memory *memory;
	GArray *blocks;
	uint64_t mapped_bytes;
	uint64_t wanted_bytes; // of scattered arenas
	uint64_t step_budget;
	struct window window;
};

struct head {
	uint64_t offset; // from the start of the mapping
	uint64_t size;
};

// memalign leaves the first header, and writes another before the aligned block.
static uint64_t find_aligned_offset(const struct memory *memory, uint64_t base, uint64_t size)
{
	for (uint64_t unit = 2 * CHUNK_ALIGNMENT, tried = 0; unit < size; unit *= 2) {
		uint64_t offset = round_up(base + CHUNK_HEAD_BYTES + MIN_CHUNK_BYTES, unit) -
		                  CHUNK_HEAD_BYTES - base;
		uint64_t offsets[] = {offset, offset - unit};
		for (size_t i = 0; offset != tried && i < G_N_ELEMENTS(offsets); i++) {
			struct head head;
			uint8_t state = PAGE_ABSENT;
			if (offsets[i] && offsets[i] < size)
				memory->find_pages(memory,
				                   (base + offsets[i]) & -memory->page_bytes, 1,
				                   &state);
			if (state != PAGE_ABSENT &&
			    memory_read(memory, base + offsets[i], &head, sizeof(head)) &&
			    (head.offset & ~USES_HUGE_PAGES) == offsets[i] &&
			    head.size == ((size - offsets[i]) | CHUNK_MAPPED))
				return offsets[i];
		}
		tried = offset;
	}
	return 0;
}

// Returns the bytes of the mapping that starts with this header; 0 if it is none.
static uint64_t try_block(struct search *search, uint64_t base, struct head head, uint64_t room)
{
	uint64_t size = head.size & ~CHUNK_FLAGS, page_bytes = search->memory->page_bytes;
	// From 2.43 on, the size leaves out the header, and the block has one word more.
	bool is_whole = size % page_bytes == 0;
	uint64_t bytes = is_whole ? size : size + CHUNK_HEAD_BYTES;
	if (head.offset & ~USES_HUGE_PAGES || (head.size & CHUNK_FLAGS) != CHUNK_MAPPED ||
	    bytes % page_bytes || !bytes || bytes > room)
		return 0;
	uint64_t offset = find_aligned_offset(search->memory, base, size);
	struct glibc_mapped_block block = {base + offset + CHUNK_HEAD_BYTES,
	                                   size - offset - (is_whole ? CHUNK_HEAD_BYTES : WORD),
	                                   bytes - offset};
	g_array_append_val(search->blocks, block);
	search->mapped_bytes += bytes;
	return bytes;
}

static uint64_t find_top_at(const struct search *search, uint64_t chunk)
{
	const GArray *scattered = search->arenas->scattered;
	for (guint i = 0; i < scattered->len; i++) {
		uint64_t top_at = g_array_index(scattered, struct glibc_scattered, i).top_at;
		if (memory_word(search->memory, top_at) == chunk)
			return top_at;
	}
	return 0;
}

// Chunks that lead to an arena's top, or to the two stubs that close a segment, at the end of a
// page. Returns their bytes.
static uint64_t try_segment(struct search *search, uint64_t base, struct head head, uint64_t room)
{
	const struct memory *memory = search->memory;
	if (!search->wanted_bytes || head.offset ||
	    (head.size & CHUNK_FLAGS) != CHUNK_PREVIOUS_IN_USE)
		return 0;
	for (uint64_t done = 0, size; search->step_budget; done += size, search->step_budget--) {
		uint64_t word = memory_word(memory, base + done + CHUNK_SIZE_AT);
		size = word & ~CHUNK_PREVIOUS_IN_USE;
		if (!size || size % CHUNK_ALIGNMENT || size > room - done)
			break;
		if ((done + size) % memory->page_bytes)
			continue;
		uint64_t top_at = find_top_at(search, base + done);
		if (top_at || size == CHUNK_HEAD_BYTES) {
			struct glibc_segment segment = {base, base + done + size, top_at, true};
			g_array_append_val(search->arenas->segments, segment);
			search->wanted_bytes -= MIN(done + size, search->wanted_bytes);
			return done + size;
		}
	}
	return 0;
}

static void search_range(struct search *search, uint64_t page, uint64_t end)
{
	const struct memory *memory = search->memory;
	struct window *window = &search->window;
	window->end = 0;
	for (uint64_t bytes; page < end; page += bytes) {
		if (page >= window->end &&
		    (!window_fetch(window, memory, page, MIN(window_limit(memory, page), end)) ||
		     window->is_blank)) {
			bytes = window->end - page;
			continue;
		}
		struct head head;
		memcpy(&head, window_at(window, page), sizeof(head));
		bytes = try_block(search, page, head, end - page)
		                ?: try_segment(search, page, head, end - page) ?: memory->page_bytes;
	}
}

static bool may_hold_blocks(const struct mapping *mapping)
{
	return mapping->readable && !mapping->shared &&
	       (!mapping_is_file(mapping) || g_str_has_prefix(mapping->path, "/anon_hugepage")) &&
	       (mapping->writable || !*mapping->path);
}

// mprotect, mlock and madvise cut the mapping of one block in several, so neighbours are joined.
static void search_mappings(struct search *search)
{
	const struct mapping *mappings = (const void *)search->memory->mappings->data;
	guint count = search->memory->mappings->len, segment = 0;
	g_autoptr(GArray) segments = g_array_copy(search->arenas->segments);
	uint64_t page_bytes = search->memory->page_bytes;
	for (guint i = 0; i < count; i++) {
		if (!may_hold_blocks(&mappings[i]) || !mappings[i].writable)
			continue;
		uint64_t start = mappings[i].start;
		while (i + 1 < count && mappings[i + 1].start == mappings[i].end &&
		       may_hold_blocks(&mappings[i + 1]))
			i++;
		for (; segment < segments->len; segment++) {
			struct glibc_segment known =
			        g_array_index(segments, struct glibc_segment, segment);
			if (known.start >= mappings[i].end)
				break;
			search_range(search, start, known.start & -page_bytes);
			start = MAX(start, round_up(known.end, page_bytes));
		}
		search_range(search, start, mappings[i].end);
	}
}

GArray *glibc_mapped_find(struct glibc_arenas *arenas, const struct memory *memory,
                          uint64_t *unaccounted_bytes)
{
	g_autofree struct search *search = g_new0(struct search, 1);
	search->arenas = arenas;
	search->memory = memory;
	search->blocks = g_array_new(false, false, sizeof(struct glibc_mapped_block));
	for (guint i = 0; i < arenas->scattered->len; i++)
		search->wanted_bytes +=
		        g_array_index(arenas->scattered, struct glibc_scattered, i).bytes;
	search->step_budget =
	        MIN(search->wanted_bytes, mappings_writable_bytes(memory)) / CHUNK_HEAD_BYTES;
	uint64_t expected = memory_word(memory, arenas->mapped_bytes_at);
	if (expected || !arenas->mapped_bytes_at || search->wanted_bytes)
		search_mappings(search);
	glibc_arenas_sort(arenas);
	*unaccounted_bytes = search->wanted_bytes;
	if (arenas->mapped_bytes_at)
		*unaccounted_bytes +=
		        MAX(expected, search->mapped_bytes) - MIN(expected, search->mapped_bytes);
	return search->blocks;
}
