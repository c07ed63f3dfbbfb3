#include "debuginfo/span.h"

static int compare_starts(const void *left, const void *right)
{
	const struct span *a = left;
	const struct span *b = right;
	return (a->start > b->start) - (a->start < b->start);
}

void spans_sort(GArray *records)
{
	g_array_sort(records, compare_starts);
}

void *spans_find(GArray *records, uint64_t address)
{
	size_t stride = g_array_get_element_size(records);
	struct span *found = NULL;
	for (size_t low = 0, high = records->len; low < high;) {
		size_t middle = (low + high) / 2;
		struct span *span = (void *)(records->data + middle * stride);
		if (span->start <= address) {
			found = span;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found && address < found->end ? found : NULL;
}
