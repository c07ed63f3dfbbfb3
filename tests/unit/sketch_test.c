#include "common/sketch.h"

#include <glib.h>

#define SLOTS 512

static int64_t bytes_of(const struct sketch_slot *slots, uint32_t first_id, uint32_t end_id)
{
	int64_t bytes = 0;
	for (int i = 0; i < SLOTS; i++)
		bytes += slots[i].id >= first_id && slots[i].id < end_id ? slots[i].bytes : 0;
	return bytes;
}

static void few_keys_are_exact_and_cancel(void)
{
	struct sketch_slot slots[SLOTS] = {0};
	for (uint32_t id = 1; id <= 200; id++)
		sketch_add(slots, SLOTS, id, sketch_mix(id), 1000000 + id);
	for (uint32_t id = 1; id <= 200; id++)
		sketch_add(slots, SLOTS, id, sketch_mix(id), -1000000);
	for (uint32_t id = 1; id <= 200; id++)
		g_assert_cmpint(bytes_of(slots, id, id + 1), ==, id);
}

static void many_keys_keep_the_total_and_fair_shares(void)
{
	const uint32_t count = 100000, large_id = 60000;
	const int64_t large_bytes = 5000000;
	struct sketch_slot slots[SLOTS] = {0};
	for (uint32_t id = 1; id <= count; id++)
		sketch_add(slots, SLOTS, id, sketch_mix(id), id == large_id ? large_bytes : 100);
	g_assert_cmpint(bytes_of(slots, 1, count + 1), ==, (count - 1) * 100 + large_bytes);
	g_assert_cmpfloat_with_epsilon(bytes_of(slots, large_id, large_id + 1), large_bytes, 50000);
	g_assert_cmpfloat_with_epsilon(bytes_of(slots, 1, 50001), 5000000, 700000);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/sketch/few", few_keys_are_exact_and_cancel);
	g_test_add_func("/sketch/many", many_keys_keep_the_total_and_fair_shares);
	return g_test_run();
}
