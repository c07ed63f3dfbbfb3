#include "agent/system/regions.h"

#include "agent/system/kernel.h"
#include "agent/system/recording.h"
#include "common/reader_protocol.h"

#include <sys/mman.h>

#define LEAST_STEP_BYTES (1 << 20)
#define SPARES_OF_A_SIZE 4

// In the region's own first page.
struct region {
	struct region *previous;
	size_t bytes;
	size_t total_bytes; // with all previous ones
	size_t used_bytes;  // may pass the end
};

static struct region *latest;
// What was given back, by the logarithm of its size. Tables double, so other sizes are rare.
static void *spares[64][SPARES_OF_A_SIZE];

static size_t whole_pages(size_t bytes)
{
	return (bytes + capture.header->page_bytes - 1) & -(size_t)capture.header->page_bytes;
}

static void **spares_for(size_t bytes)
{
	return bytes & (bytes - 1) || !bytes ? NULL : spares[__builtin_ctzll(bytes)];
}

static void *take_spare(size_t bytes)
{
	void **row = spares_for(bytes), *pages = NULL;
	for (size_t index = 0; row && index < SPARES_OF_A_SIZE && !pages; index++)
		pages = __atomic_exchange_n(&row[index], NULL, __ATOMIC_ACQ_REL);
	return pages;
}

// Returns 0 also if another thread was first.
static long add_region(struct region *previous, size_t wanted_bytes)
{
	size_t earlier_bytes = previous ? previous->total_bytes : 0;
	size_t step_bytes = whole_pages(earlier_bytes / 4 + LEAST_STEP_BYTES);
	size_t header_bytes = whole_pages(sizeof *previous), bytes = header_bytes + wanted_bytes;
	if (bytes < step_bytes && kernel_can_spare(step_bytes))
		bytes = step_bytes;
	else if (!kernel_can_spare(bytes))
		return -ENOMEM;
	long memory = kernel_map(bytes);
	if (memory < 0)
		return memory;
	// Much of it is touched only here and there.
	kernel(madvise, memory, bytes, MADV_NOHUGEPAGE);
	struct region *region = (struct region *)memory;
	*region = (struct region){previous, bytes, earlier_bytes + bytes, header_bytes};
	if (!swap_if_equal(&latest, previous, region))
		kernel(munmap, memory, bytes);
	return 0;
}

long regions_take(size_t bytes)
{
	bytes = whole_pages(bytes);
	long result = (long)take_spare(bytes);
	while (!result) {
		struct region *region = load_acquire(&latest);
		size_t end = region ? add_relaxed(&region->used_bytes, bytes) : 0;
		result = region && end <= region->bytes ? (long)((char *)region + end - bytes)
		                                        : add_region(region, bytes);
	}
	return result;
}

void regions_give_back(void *pages, size_t bytes)
{
	bytes = whole_pages(bytes);
	void **row = kernel(madvise, pages, bytes, MADV_DONTNEED) == 0 ? spares_for(bytes) : NULL;
	for (size_t index = 0; row && index < SPARES_OF_A_SIZE; index++)
		if (swap_if_equal(&row[index], NULL, pages))
			return;
}

bool regions_hold(const void *address)
{
	for (const struct region *region = load_acquire(&latest); region; region = region->previous)
		if ((uintptr_t)address - (uintptr_t)region < region->bytes)
			return true;
	return false;
}

_Static_assert(offsetof(struct region, bytes) == offsetof(struct agent_region, bytes),
               "as readers expect");

uintptr_t regions_list_address(void)
{
	return (uintptr_t)&latest;
}

void regions_unlock(void)
{
	for (const struct region *region = load_acquire(&latest); region; region = region->previous)
		kernel(munlock, region, region->bytes);
}
