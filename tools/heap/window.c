#include "heap/window.h"

bool window_read_pages(const struct memory *memory, uint64_t start, uint64_t end,
                       const uint8_t *states, uint8_t *pages)
{
	uint64_t page_bytes = memory->page_bytes, base = start & -page_bytes;
	size_t count = (end - base + page_bytes - 1) / page_bytes;
	for (size_t first = 0, after = 0; first < count; first = after) {
		bool absent = states[first] == PAGE_ABSENT;
		while (after < count && (states[after] == PAGE_ABSENT) == absent)
			after++;
		uint64_t from = MAX(base + first * page_bytes, start);
		uint64_t bytes = MIN(base + after * page_bytes, end) - from;
		if (absent)
			memset(pages + (from - base), 0, bytes);
		else if (!memory_read(memory, from, pages + (from - base), bytes))
			return false;
	}
	return true;
}

bool window_fetch(struct window *window, const struct memory *memory, uint64_t start, uint64_t end)
{
	uint64_t page_bytes = window->page_bytes = memory->page_bytes;
	window->start = start & -page_bytes;
	window->end = end;
	size_t pages = (end - window->start + page_bytes - 1) / page_bytes;
	memory->find_pages(memory, window->start, pages, window->states);
	size_t blank_pages = window->absent_pages = 0;
	for (size_t page = 0; page < pages; page++) {
		window->absent_pages += window->states[page] != PAGE_RESIDENT;
		blank_pages += window->states[page] == PAGE_ABSENT;
	}
	window->is_blank = blank_pages == pages;
	return window->is_blank ||
	       window_read_pages(memory, start, end, window->states, window->bytes);
}

void window_clear_if_blank(struct window *window)
{
	if (window->is_blank)
		memset(window->bytes, 0, window->end - window->start);
	window->is_blank = false;
}

uint64_t window_absent_bytes(const struct window *window, uint64_t start, uint64_t end)
{
	uint64_t bytes = 0;
	for (uint64_t next; window->absent_pages && start < end; start = next) {
		next = MIN((start | (window->page_bytes - 1)) + 1, end);
		if (window->states[(start - window->start) / window->page_bytes] != PAGE_RESIDENT)
			bytes += next - start;
	}
	return bytes;
}
