#include "heap/roots.h"

#include "heap/dead_stacks.h"
#include "heap/thread_arenas.h"
#include "heap/window.h"

#define CHUNK_HEADER_BYTES 16
#define MAX_SEALED_BYTES 65536

// A sorted list of struct address_range, which is gone through once.
struct ranges_ahead {
	const GArray *ranges;
	guint next;
};

struct search {
	struct heap *heap;
	const struct memory *memory;
	const struct block_index *index;
	struct ranges_ahead agents, allocators, programs, dead_stacks;
	gint64 deadline;
	bool is_late;
	bool in_libc;
	bool *is_in_mapping; // for each block: a root of that kind already leads to it
	struct fills *fills;
	struct window window;
};

static uint32_t add_root(struct search *search, uint64_t place, uint64_t word, enum root_kind kind)
{
	struct heap *heap = search->heap;
	uint64_t address = word & POINTER_MASK;
	uint32_t target = block_index_find(search->index, address);
	if (target == NO_BLOCK)
		return NO_BLOCK;
	const struct group *group = heap_group_of(heap, target);
	uint64_t offset = address - heap->starts[target];
	// glibc's own lists point at the header of a free chunk, which is the last word of the
	// block before it.
	if (search->in_libc && offset && offset + CHUNK_HEADER_BYTES == group->footprint)
		return NO_BLOCK;
	if (kind == ROOT_MAPPING && search->is_in_mapping[target])
		return NO_BLOCK;
	if (kind == ROOT_MAPPING)
		search->is_in_mapping[target] = true;
	struct root root = {place, target, kind, offset == group->header_bytes};
	g_array_append_val(heap->roots, root);
	return target;
}

static void search_words(struct search *search, const struct words *words, enum root_kind kind)
{
	struct heap *heap = search->heap;
	for (size_t i = 0; i < words->count; i++) {
		uint64_t word = load_word(words->bytes + i * WORD_BYTES);
		uint32_t target =
		        block_index_may_hold(search->index, word)
		                ? add_root(search, words->place + i * WORD_BYTES, word, kind)
		                : NO_BLOCK;
		struct group *group = target == NO_BLOCK ? NULL : heap_group_of(heap, target);
		if (group && fills_want_pointers(group, &group->use))
			fills_try_pointer(search->fills, words, i,
			                  &(struct target){heap->starts[target], group->size,
			                                   heap->groups_of[target], &group->use,
			                                   group});
	}
}

static void search_bytes(struct search *search, uint64_t start, uint64_t end, enum root_kind kind)
{
	for (uint64_t next; start < end && !search->is_late; start = next) {
		next = MIN(window_limit(search->memory, start), end);
		if (window_fetch(&search->window, search->memory, start, next) &&
		    !search->window.is_blank)
			search_words(search,
			             &(struct words){window_at(&search->window, start),
			                             (next - start) / WORD_BYTES, NO_GROUP, start},
			             kind);
		search->is_late = memory_is_late(search->memory, search->deadline);
	}
}

// The first that ends after the address; or one beyond all memory.
static struct address_range first_after(struct ranges_ahead *ahead, uint64_t address)
{
	const struct address_range *ranges = (const void *)ahead->ranges->data;
	while (ahead->next < ahead->ranges->len && ranges[ahead->next].end <= address)
		ahead->next++;
	return ahead->next < ahead->ranges->len ? ranges[ahead->next]
	                                        : (struct address_range){UINT64_MAX, UINT64_MAX};
}

static struct address_range lower(struct address_range one, struct address_range other)
{
	return other.start < one.start ? other : one;
}

// The next range at or after the address that is the allocator's, the agent's or a dead stack. A
// page that holds a block also holds freed ones, whose pointers keep nothing alive.
static struct address_range next_excluded(struct search *search, uint64_t address)
{
	struct address_range range = lower(first_after(&search->agents, address),
	                                   first_after(&search->allocators, address));
	range = lower(range, first_after(&search->dead_stacks, address));
	const struct heap *heap = search->heap;
	uint64_t page_bytes = search->memory->page_bytes;
	uint32_t block = block_index_next(search->index, address);
	if (block >= heap->block_count)
		return range;
	uint64_t start = heap->starts[block],
	         end = start + MAX(heap_group_of(heap, block)->size, 1);
	return lower(range, (struct address_range){start & -page_bytes,
	                                           (end + page_bytes - 1) & -page_bytes});
}

static void search_range(struct search *search, uint64_t start, uint64_t end, enum root_kind kind)
{
	for (start &= -WORD_BYTES; start < end;) {
		struct address_range excluded = next_excluded(search, start);
		search_bytes(search, start, MIN(excluded.start, end), kind);
		start = excluded.end;
	}
}

// The one that brk grows, or a thread arena's.
static bool is_glibc_heap(const struct memory *memory, const struct mapping *mapping)
{
	return g_str_equal(mapping->path, "[heap]") ||
	       (!*mapping->path && thread_arenas_starts_heap(memory, mapping->start));
}

// Returns, for each mapping, whether a thread's stack is in it.
static bool *search_threads(struct search *search)
{
	const GArray *mappings = search->memory->mappings, *threads = search->memory->threads;
	bool *has_stack = g_new0(bool, mappings->len + 1);
	for (guint i = 0; i < threads->len; i++) {
		const struct thread_state *thread = &g_array_index(threads, struct thread_state, i);
		for (int k = 0; k < THREAD_REGISTERS; k++)
			add_root(search, 0, thread->registers[k], ROOT_STACK);
		const struct mapping *mapping = mappings_find(mappings, thread->stack_pointer);
		search->heap->lacks_registers |= !thread->is_paused && !thread->has_all_registers;
		// A fiber's stack may be a block.
		if (mapping && add_root(search, 0, thread->stack_pointer, ROOT_STACK) == NO_BLOCK)
			has_stack[mapping - (const struct mapping *)(void *)mappings->data] = true;
	}
	return has_stack;
}

// What the program has mapped itself counts, whatever it looks like.
static void search_programs_ranges(struct search *search, uint64_t start, uint64_t end)
{
	for (struct address_range range;
	     start < end && (range = first_after(&search->programs, start)).start < end;
	     start = range.end)
		search_bytes(search, MAX(range.start, start) & -WORD_BYTES,
		             MIN(range.end, end) & -WORD_BYTES, ROOT_MAPPING);
}

// A static program's libc keeps some pointers in data that it makes read-only after its start. That
// of a large program is only tables of addresses, and takes long to search.
static bool is_sealed_data(const struct mapping *mapping, const struct mapping *next)
{
	return next && next->path == mapping->path && next->start == mapping->end &&
	       next->writable && !mapping->shared &&
	       mapping->end - mapping->start <= MAX_SEALED_BYTES;
}

static void search_mappings(struct search *search)
{
	const struct mapping *mappings = (const void *)search->memory->mappings->data;
	guint count = search->memory->mappings->len;
	g_autofree bool *has_stack = search_threads(search);
	for (guint i = 0; i < count; i++) {
		const struct mapping *mapping = &mappings[i];
		bool is_data = (mapping->writable && !mapping->shared) ||
		               mapping_is_anonymous(mapping) ||
		               is_sealed_data(mapping, i + 1 < count ? mapping + 1 : NULL);
		if (!mapping->readable || !is_data || mapping_is_untouched(mapping))
			continue;
		const struct mapping *file = mappings_data_file(search->memory->mappings, mapping);
		search->in_libc = file && strstr(file->path, "/libc.so");
		bool is_stack = has_stack[i] || g_str_equal(mapping->path, "[stack]");
		if (is_glibc_heap(search->memory, mapping))
			search_programs_ranges(search, mapping->start, mapping->end);
		else
			search_range(search, mapping->start, mapping->end,
			             file       ? ROOT_DATA
			             : is_stack ? ROOT_STACK
			                        : ROOT_MAPPING);
	}
}

bool roots_find(struct heap *heap, const struct memory *memory, const struct block_index *index,
                const GArray *skipped, gint64 deadline, struct fills *fills)
{
	g_autofree struct search *search = g_new0(struct search, 1);
	search->heap = heap;
	search->memory = memory;
	search->index = index;
	search->agents.ranges = skipped;
	search->allocators.ranges = heap->allocator_ranges;
	search->programs.ranges = heap->program_ranges;
	g_autoptr(GArray) dead_stacks = dead_stacks_find(memory, deadline);
	search->dead_stacks.ranges = dead_stacks;
	search->deadline = deadline;
	search->fills = fills;
	g_autofree bool *is_in_mapping = search->is_in_mapping =
	        g_new0(bool, heap->block_count + 1);
	search_mappings(search);
	return !search->is_late && !g_atomic_int_get(&memory->is_lost);
}
