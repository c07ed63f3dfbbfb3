#include "heap/dead_stacks.h"

#define WORD sizeof(uint64_t)
#define RED_ZONE_BYTES 128
#define MAX_GUARD_BYTES (1 << 20)
#define MIN_STACK_BYTES 16384
#define MAX_SEARCHED_BYTES (1 << 20)
#define SEARCH_STEP_BYTES 16384
// On arm64 the thread-local variables lie above the descriptor.
#define MAX_DESCRIPTOR_DEPTH (1 << 20)
#define MAX_DESCRIPTOR_BYTES 4096
#define DESCRIPTOR_ALIGNMENT 64
#define BOUNDS_BYTES (3 * WORD)

// A stack may be a part of any memory. The thread's descriptor, near its top, has its start, its
// size and the size of its guard. Returns that start, or else the pointer.
static uint64_t find_bottom(const struct memory *memory, struct window *window,
                            const struct mapping *mapping, uint64_t pointer)
{
	uint64_t end = mapping->end - pointer > MAX_SEARCHED_BYTES ? pointer + MAX_SEARCHED_BYTES
	                                                           : mapping->end;
	for (uint64_t at = pointer & -WORD; at + BOUNDS_BYTES <= end;) {
		if (!window_fetch(window, memory, at, MIN(at + SEARCH_STEP_BYTES, end)))
			break;
		window_clear_if_blank(window);
		for (; at + BOUNDS_BYTES <= window->end; at += WORD) {
			uint64_t start = load_word(window_at(window, at));
			uint64_t bytes = load_word(window_at(window, at + WORD));
			uint64_t guard = load_word(window_at(window, at + 2 * WORD));
			if (start < pointer && bytes >= MIN_STACK_BYTES &&
			    bytes <= mapping->end - start &&
			    start + bytes - at <= MAX_DESCRIPTOR_DEPTH && guard < bytes &&
			    guard % MIN_PAGE_BYTES == 0 && start + guard >= mapping->start)
				return start + guard;
		}
	}
	return pointer;
}

uint64_t stack_find_descriptor(const struct memory *memory, struct window *window,
                               const struct mapping *mapping, uint64_t alignment)
{
	const struct mapping *guard = mappings_find(memory->mappings, mapping->start - 1);
	uint64_t top = mapping->end - MAX_DESCRIPTOR_BYTES;
	if (!guard || guard->readable || guard->end - guard->start > MAX_GUARD_BYTES ||
	    !window_fetch(window, memory, top, mapping->end) || window->is_blank)
		return 0;
	for (; top < mapping->end; top += alignment)
		if (load_word(window_at(window, top)) == top)
			return top;
	return 0;
}

static void add_unless_empty(GArray *ranges, uint64_t start, uint64_t end)
{
	if (start < end)
		address_range_add(ranges, start & -WORD, end & -WORD);
}

GArray *dead_stacks_find(const struct memory *memory, gint64 deadline)
{
	GArray *ranges = address_ranges_new();
	g_autofree struct window *window = g_new0(struct window, 1);
	const struct mapping *mappings = (const void *)memory->mappings->data;
	g_autofree bool *is_in_use = g_new0(bool, memory->mappings->len + 1);
	bool are_all_known = true;
	for (guint i = 0; i < memory->threads->len; i++) {
		const struct thread_state *thread =
		        &g_array_index(memory->threads, struct thread_state, i);
		uint64_t pointer = thread->stack_pointer;
		const struct mapping *mapping = mappings_find(memory->mappings, pointer);
		are_all_known &= mapping != NULL;
		if (!mapping)
			continue;
		is_in_use[mapping - mappings] = true;
		if (memory_is_late(memory, deadline))
			continue;
		add_unless_empty(ranges,
		                 g_str_equal(mapping->path, "[stack]")
		                         ? mapping->start
		                         : find_bottom(memory, window, mapping, pointer),
		                 pointer - (thread->is_paused ? 0 : RED_ZONE_BYTES));
	}
	// glibc keeps the stacks of ended threads, where only the descriptor still holds blocks.
	for (guint i = 0; are_all_known && i < memory->mappings->len; i++)
		if (!is_in_use[i] && mappings[i].writable && !mapping_is_file(&mappings[i]))
			add_unless_empty(ranges, mappings[i].start,
			                 stack_find_descriptor(memory, window, &mappings[i],
			                                       DESCRIPTOR_ALIGNMENT));
	g_array_sort(ranges, address_range_compare);
	return ranges;
}
