#include "binary/extent.h"

#include "base/key_sort.h"

void extents_sort(GArray *records)
{
	key_sort(records, NULL);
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
