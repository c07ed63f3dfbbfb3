// A piece of another process's memory, copied. Reading a page that was never written would make
// the kernel map it, so such a page is left alone and stands as zeros.
#pragma once

#include "process/memory.h"

#include <string.h>

#define WINDOW_BYTES (256 << 10)
#define MAX_SKIPPED_BYTES 8192 // between two blocks in one window
#define MIN_PAGE_BYTES 4096

struct window {
	uint64_t start; // of the first page
	uint64_t end;
	uint64_t page_bytes;
	size_t absent_pages; // those that are not resident
	bool is_blank;       // no page was ever written, and the bytes are not even cleared
	uint8_t states[WINDOW_BYTES / MIN_PAGE_BYTES];
	uint8_t bytes[WINDOW_BYTES + sizeof(uint64_t)]; // a last word may be loaded whole
};

// The farthest end that a window from that address can have.
static inline uint64_t window_limit(const struct memory *memory, uint64_t start)
{
	return (start & -memory->page_bytes) + WINDOW_BYTES;
}

// Copies a range to where it lies in a buffer of whole pages, given the states of those.
bool window_read_pages(const struct memory *memory, uint64_t start, uint64_t end,
                       const uint8_t *states, uint8_t *pages);
// False if a part could not be read.
bool window_fetch(struct window *window, const struct memory *memory, uint64_t start, uint64_t end);
// Makes the bytes of a blank window readable.
void window_clear_if_blank(struct window *window);
// How many bytes of that range are not in RAM.
uint64_t window_absent_bytes(const struct window *window, uint64_t start, uint64_t end);

static inline const uint8_t *window_at(const struct window *window, uint64_t address)
{
	return window->bytes + (address - window->start);
}

static inline uint64_t load_word(const uint8_t *bytes)
{
	uint64_t word;
	memcpy(&word, bytes, sizeof(word));
	return word;
}
