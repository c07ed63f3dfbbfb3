#include "analysis/size_text.h"

#include <string.h>

static void sizes_as_typed(void)
{
	static const struct {
		const char *text;
		uint64_t bytes;
	} cases[] = {
	        {"0", 0},
	        {" 4104\n", 4104},
	        {"4,104", 4104},
	        {"1_000_000", 1000000},
	        {"010", 10},
	        {"0x1B", 27},
	        {"24B", 24},
	        {"24 bytes", 24},
	        {"20MB", 20000000},
	        {"20 mb", 20000000},
	        {"20 MiB", 20971520},
	        {"20Mi", 20971520},
	        {"1.5g", 1610612736},
	        {".5K", 512},
	        {"1.1\u00a0MB", 1100000},
	        {"1,024.5 kB", 1024500},
	        {"1e6", 1000000},
	        {"2TB", 2000000000000},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		uint64_t bytes = 1;
		g_assert_true(size_text_parse(cases[i].text, &bytes, NULL));
		g_assert_cmpuint(bytes, ==, cases[i].bytes);
	}
}

static void refusals_name_the_fault(void)
{
	static const char *const cases[][2] = {
	        {"", "is not a size"},       {"MB", "is not a size"},
	        {"-1", "is not a size"},     {"1,5M", "is not a size"},
	        {"0,500M", "is not a size"}, {"20 MBs", "is not a size"},
	        {"1.2.3", "is not a size"},  {"\xff", "is not a size"},
	        {"1.5", "whole number"},     {"99999999999999999999", "too large"},
	        {"1e999", "too large"},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		uint64_t bytes = 0;
		g_assert_false(size_text_parse(cases[i][0], &bytes, &error));
		g_assert_nonnull(strstr(error->message, cases[i][1]));
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/size-text/as-typed", sizes_as_typed);
	g_test_add_func("/size-text/refusals", refusals_name_the_fault);
	return g_test_run();
}
