#include "base/key_sort.h"
#include "base/order.h"

#include <stdint.h>

struct record {
	uint64_t key;
	uint32_t tie;
	uint32_t place;
};

static int by_key(const void *left, const void *right)
{
	return ORDER(((const struct record *)left)->key, ((const struct record *)right)->key);
}

static int by_tie(const void *left, const void *right)
{
	return ORDER(((const struct record *)left)->tie, ((const struct record *)right)->tie);
}

static void check(GRand *random, guint count, uint64_t mask, GCompareFunc ties)
{
	g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct record));
	for (guint i = 0; i < count; i++) {
		uint64_t high = g_rand_int(random);
		struct record record = {(high << 32 | g_rand_int(random)) & mask,
		                        g_rand_int(random) % 3, i};
		g_array_append_val(records, record);
	}
	g_autoptr(GArray) expected = g_array_copy(records);
	if (ties)
		g_array_sort(expected, ties);
	g_array_sort(expected, by_key);
	key_sort(records, ties);
	g_assert_cmpmem(records->data, count * sizeof(struct record), expected->data,
	                count * sizeof(struct record));
}

static void agrees_with_a_stable_sort(void)
{
	const guint counts[] = {0, 1, 2, 12, 13, 300, 20000};
	const uint64_t masks[] = {0, 1, 0xfff0, UINT64_C(0x8000010000000003), UINT64_MAX};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
		for (size_t k = 0; k < G_N_ELEMENTS(masks); k++) {
			check(random, counts[i], masks[k], NULL);
			check(random, counts[i], masks[k], by_tie);
		}
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/key-sort/stable", agrees_with_a_stable_sort);
	return g_test_run();
}
