#include "debuginfo/extent.h"

static int compare_starts(const void *left, const void *right)
{
	const struct extent *a = left;
	const struct extent *b = right;
	return (a->start > b->start) - (a->start < b->start);
}

void extents_sort(GArray *records)
{
	g_array_sort(records, compare_starts);
}

void *extents_find(GArray *records, uint64_t address)
{
	size_t stride = g_array_get_element_size(records);
	struct extent *found = NULL;
	for (size_t low = 0, high = records->len; low < high;) {
		size_t middle = (low + high) / 2;
		struct extent *extent = (void *)(records->data + middle * stride);
		if (extent->start <= address) {
			found = extent;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found && address < found->end ? found : NULL;
}
