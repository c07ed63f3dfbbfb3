#include "heap/pace.h"

static void leaves_nothing_out_while_there_is_time(void)
{
	struct pace pace = pace_begin(1000, G_MAXINT64);
	for (int i = 0; i < 1000; i++)
		g_assert_cmpuint(pace_step(&pace, 1), ==, 0);
}

static void spreads_hopeless_work_over_all_of_it(void)
{
	const uint64_t work = UINT64_C(1) << 50;
	struct pace pace = pace_begin(work, g_get_monotonic_time() + 100000);
	uint64_t position = 0, gaps = 0;
	while (position < work - work / 100) {
		uint64_t skipped = pace_step(&pace, 1);
		position += 1 + skipped;
		gaps += skipped > 0;
	}
	g_assert_cmpuint(position, <=, work);
	g_assert_cmpuint(gaps, >, 0);
	g_assert_cmpuint(gaps, <, 20);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/pace/enough", leaves_nothing_out_while_there_is_time);
	g_test_add_func("/pace/hopeless", spreads_hopeless_work_over_all_of_it);
	return g_test_run();
}
