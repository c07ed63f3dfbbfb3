#include "base/word_map.h"

static void keeps_first_values_as_it_grows(void)
{
	const uint64_t count = 300000;
	g_auto(WordMap) map = {0};
	g_assert_cmpuint(word_map_get(&map, 0), ==, 0);
	// Keys that differ only in their high half, from 0 on.
	for (uint64_t i = 0; i < count; i++)
		g_assert_cmpuint(word_map_intern(&map, i << 32, i + 1), ==, i + 1);
	for (uint64_t i = 0; i < count; i++) {
		g_assert_cmpuint(word_map_intern_pair(&map, i, 0, UINT32_MAX), ==, i + 1);
		g_assert_cmpuint(word_map_get(&map, i << 32 | 1), ==, 0);
	}
	g_assert_cmpuint(map.count, ==, count);
	word_map_clear(&map);
	g_assert_cmpuint(word_map_get(&map, 0), ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/word-map/growth", keeps_first_values_as_it_grows);
	return g_test_run();
}
