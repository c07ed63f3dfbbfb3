#include "heap/heap_copy.h"

#include "base/huge_pages.h"
#include "heap/window.h"

// Whole pages that follow each other.
struct run {
	struct address_range range;
	size_t offset; // in the copy
};

struct heap_copy {
	struct memory memory;
	GArray *runs; // by address
	uint8_t *bytes;
	uint8_t *states; // of each page
};

static int compare_to_run(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct run *run = item;
	return address < run->range.start ? -1 : address >= run->range.end;
}

static const struct run *run_at(const struct heap_copy *copy, uint64_t address)
{
	return bsearch(&address, copy->runs->data, copy->runs->len, sizeof(struct run),
	               compare_to_run);
}

static size_t read_copy(const struct memory *memory, uint64_t address, void *buffer, size_t bytes)
{
	const struct heap_copy *copy = (const void *)memory;
	const struct run *run = run_at(copy, address);
	if (!run)
		return 0;
	bytes = MIN(bytes, run->range.end - address);
	memcpy(buffer, copy->bytes + run->offset + (address - run->range.start), bytes);
	return bytes;
}

static void find_copied_pages(const struct memory *memory, uint64_t address, size_t pages,
                              uint8_t *states)
{
	const struct heap_copy *copy = (const void *)memory;
	const struct run *run = NULL;
	for (size_t i = 0; i < pages; i++, address += memory->page_bytes) {
		run = run && address < run->range.end ? run : run_at(copy, address);
		// Any other page is left to the read, which then fails.
		states[i] = run ? copy->states[(run->offset + address - run->range.start) /
		                               memory->page_bytes]
		                : PAGE_RESIDENT;
	}
}

static void close_copy(struct memory *memory)
{
	struct heap_copy *copy = (void *)memory;
	g_array_unref(copy->runs);
	g_free(copy->bytes);
	g_free(copy->states);
}

// Returns their bytes.
static uint64_t find_runs(const struct heap *heap, uint64_t page_bytes, GArray *runs)
{
	uint64_t bytes = 0;
	for (uint32_t block = 0; block < heap->block_count;) {
		uint64_t start = heap->starts[block], end = start;
		for (; block < heap->block_count &&
		       heap->starts[block] <= end + MAX_SKIPPED_BYTES + page_bytes;
		     block++)
			end = heap->starts[block] + MAX(heap_group_of(heap, block)->size, 1);
		struct run run = {{start & -page_bytes, (end + page_bytes - 1) & -page_bytes},
		                  bytes};
		g_array_append_val(runs, run);
		bytes += run.range.end - run.range.start;
	}
	return bytes;
}

static bool fill_run(const struct heap_copy *copy, const struct memory *memory, struct run run,
                     gint64 deadline)
{
	for (uint64_t start = run.range.start; start < run.range.end; start += WINDOW_BYTES) {
		size_t offset = run.offset + (start - run.range.start);
		uint64_t end = MIN(start + WINDOW_BYTES, run.range.end);
		uint8_t *states = copy->states + offset / memory->page_bytes;
		memory->find_pages(memory, start, (end - start) / memory->page_bytes, states);
		if (memory_is_late(memory, deadline) ||
		    !window_read_pages(memory, start, end, states, copy->bytes + offset))
			return false;
	}
	return true;
}

struct memory *heap_copy_new(const struct heap *heap, const struct memory *memory,
                             uint64_t max_bytes, gint64 deadline)
{
	struct heap_copy *copy = g_new0(struct heap_copy, 1);
	g_autoptr(Memory) result = &copy->memory;
	*result =
	        (struct memory){read_copy,
	                        find_copied_pages,
	                        close_copy,
	                        memory->page_bytes,
	                        g_array_new(false, false, sizeof(struct mapping)),
	                        .threads = g_array_new(false, false, sizeof(struct thread_state))};
	copy->runs = g_array_new(false, false, sizeof(struct run));
	uint64_t bytes = find_runs(heap, memory->page_bytes, copy->runs);
	if (!bytes || bytes > max_bytes)
		return NULL;
	copy->bytes = HUGE_RENEW(uint8_t, NULL, bytes);
	copy->states = g_malloc(bytes / memory->page_bytes);
	for (guint i = 0; i < copy->runs->len; i++)
		if (!fill_run(copy, memory, g_array_index(copy->runs, struct run, i), deadline))
			return NULL;
	return g_steal_pointer(&result);
}
