#include "heap/heap_copy.h"

#include "base/huge_pages.h"
#include "base/side_by_side.h"
#include "heap/window.h"
#include "process/proc.h"

// A copy must not take memory that the program needs.
#define MAX_COPIED_BYTES (256 << 20)
#define COPIED_PART 16 // of all memory
// Summing up takes about as long for each group as copying that many bytes into fresh memory.
#define COPIED_BYTES_PER_GROUP 8192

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

// One thread's half.
struct filler {
	const struct heap_copy *copy;
	const struct memory *memory;
	gint64 deadline;
	size_t first_offset, end_offset;
	bool has_failed;
};

static bool fill_run(const struct filler *filler, struct run run)
{
	const struct memory *memory = filler->memory;
	size_t end_offset = MIN(run.offset + (run.range.end - run.range.start), filler->end_offset);
	for (size_t offset = MAX(run.offset, filler->first_offset); offset < end_offset;
	     offset += WINDOW_BYTES) {
		uint64_t start = run.range.start + (offset - run.offset);
		uint64_t bytes = MIN(WINDOW_BYTES, end_offset - offset);
		uint8_t *states = filler->copy->states + offset / memory->page_bytes;
		memory->find_pages(memory, start, bytes / memory->page_bytes, states);
		if (memory_is_late(memory, filler->deadline) ||
		    !window_read_pages(memory, start, start + bytes, states,
		                       filler->copy->bytes + offset))
			return false;
	}
	return true;
}

static void *fill_runs(void *data)
{
	struct filler *filler = data;
	const GArray *runs = filler->copy->runs;
	for (guint i = 0; i < runs->len && !filler->has_failed; i++)
		filler->has_failed = !fill_run(filler, g_array_index(runs, struct run, i));
	return NULL;
}

struct memory *heap_copy_new(void)
{
	struct heap_copy copy = {
	        {read_copy, find_copied_pages, close_copy,
	         .mappings = g_array_new(false, false, sizeof(struct mapping)),
	         .threads = g_array_new(false, false, sizeof(struct thread_state))},
	        .runs = g_array_new(false, false, sizeof(struct run))};
	return g_memdup2(&copy, sizeof(copy));
}

bool heap_copy_fill(struct memory *copy_memory, const struct heap *heap,
                    const struct memory *memory, gint64 deadline)
{
	struct heap_copy *copy = (void *)copy_memory;
	uint64_t page_bytes = copy_memory->page_bytes = memory->page_bytes;
	uint64_t max_bytes =
	        MIN((uint64_t)heap->groups->len * COPIED_BYTES_PER_GROUP, MAX_COPIED_BYTES);
	if (heap->footprint > max_bytes)
		return false;
	uint64_t bytes = find_runs(heap, page_bytes, g_array_set_size(copy->runs, 0));
	if (!bytes || bytes > MIN(max_bytes, proc_memory_limit_bytes() / COPIED_PART))
		return false;
	copy->bytes = HUGE_RENEW(uint8_t, copy->bytes, bytes);
	copy->states = g_realloc(copy->states, bytes / page_bytes);
	size_t middle = bytes / 2 & -page_bytes;
	struct filler low = {copy, memory, deadline, 0, middle, false};
	struct filler high = {copy, memory, deadline, middle, bytes, false};
	side_by_side(fill_runs, &low, &high);
	return !low.has_failed && !high.has_failed;
}
