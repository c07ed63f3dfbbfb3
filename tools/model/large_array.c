#include "model/large_array.h"

#include <stdint.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

GArray *large_array_new(guint element_bytes, guint capacity)
{
	GArray *array = g_array_sized_new(FALSE, FALSE, element_bytes, capacity);
	size_t bytes = (size_t)element_bytes * capacity;
	size_t skipped = -(uintptr_t)array->data % HUGE_PAGE_BYTES;
	if (bytes > 2 * HUGE_PAGE_BYTES)
		madvise(array->data + skipped, bytes - skipped, MADV_HUGEPAGE);
	return array;
}
