#include "base/key_sort.h"

#include <stdint.h>
#include <string.h>

#define DIGIT_BITS 11
// Insertion is faster for so few records.
#define FEW 12

static uint64_t key_at(const uint64_t *records, size_t words, size_t index)
{
	return records[index * words];
}

static void copy_record(uint64_t *to, const uint64_t *from, size_t words)
{
	for (size_t i = 0; i < words; i++)
		to[i] = from[i];
}

static void insertion_sort(uint64_t *records, uint64_t *spare, size_t words, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		size_t at = i;
		copy_record(spare, records + i * words, words);
		for (; at && key_at(records, words, at - 1) > spare[0]; at--)
			copy_record(records + at * words, records + (at - 1) * words, words);
		copy_record(records + at * words, spare, words);
	}
}

// By the highest bits in which the keys differ, and then each group by the rest.
static void radix_sort(uint64_t *records, uint64_t *spare, size_t words, size_t count)
{
	uint64_t differing = 0;
	gboolean sorted = TRUE;
	for (size_t i = 1; i < count; i++) {
		differing |= key_at(records, words, i) ^ records[0];
		sorted &= key_at(records, words, i - 1) <= key_at(records, words, i);
	}
	if (sorted)
		return;
	if (count <= FEW) {
		insertion_sort(records, spare, words, count);
		return;
	}
	int bits = MIN((int)g_bit_storage(count), DIGIT_BITS);
	int shift = MAX((int)g_bit_storage(differing) - bits, 0);
	size_t mask = ((size_t)1 << bits) - 1;
	guint next[1 << DIGIT_BITS];
	memset(next, 0, (mask + 1) * sizeof(*next));
	for (size_t i = 0; i < count; i++)
		next[key_at(records, words, i) >> shift & mask]++;
	for (guint digit = 0, start = 0; digit <= mask; digit++) {
		start += next[digit];
		next[digit] = start - next[digit];
	}
	for (size_t i = 0; i < count; i++)
		copy_record(spare + next[key_at(records, words, i) >> shift & mask]++ * words,
		            records + i * words, words);
	memcpy(records, spare, count * words * sizeof(*records));
	for (guint digit = 0, start = 0; digit <= mask; start = next[digit++])
		if (next[digit] - start > 1)
			radix_sort(records + start * words, spare, words, next[digit] - start);
}

static int compare_ties(const void *left, const void *right, void *ties)
{
	return (*(GCompareFunc *)ties)(left, right);
}

static void sort_ties(uint64_t *records, size_t words, guint count, GCompareFunc ties)
{
	guint ordered = 1;
	while (ordered < count &&
	       ties(records + (ordered - 1) * words, records + ordered * words) <= 0)
		ordered++;
	if (ordered < count)
		g_qsort_with_data(records, (int)count, words * sizeof(*records), compare_ties,
		                  &ties);
}

void key_sort(GArray *records, GCompareFunc ties)
{
	size_t bytes = g_array_get_element_size(records);
	size_t words = bytes / sizeof(uint64_t);
	uint64_t *all = (void *)records->data;
	g_autofree uint64_t *spare = g_malloc0_n(records->len, bytes);
	radix_sort(all, spare, words, records->len);
	for (guint start = 0, end = 0; ties && start < records->len; start = end) {
		while (end < records->len && key_at(all, words, end) == key_at(all, words, start))
			end++;
		sort_ties(all + start * words, words, end - start, ties);
	}
}
