#include "base/large.h"

#include <stdint.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)
// A virtual machine's host often has to supply a huge page first, while a few hundred megabytes of
// small ones lie ready.
#define MIN_LARGE_BYTES ((size_t)128 << 20)

static void *prefer_huge_pages(void *memory, size_t bytes)
{
	size_t skipped = -(uintptr_t)memory % HUGE_PAGE_BYTES;
	if (bytes >= MIN_LARGE_BYTES)
		madvise((char *)memory + skipped, (bytes - skipped) & -HUGE_PAGE_BYTES,
		        MADV_HUGEPAGE);
	return memory;
}

void *large_alloc(size_t count, size_t item_bytes)
{
	return prefer_huge_pages(g_malloc0_n(count, item_bytes), count * item_bytes);
}

GArray *large_array_new(guint item_bytes, guint count)
{
	GArray *array = g_array_sized_new(FALSE, FALSE, item_bytes, count);
	prefer_huge_pages(array->data, (size_t)item_bytes * count);
	return array;
}
