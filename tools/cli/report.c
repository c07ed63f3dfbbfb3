#include "advice/advised_table.h"
#include "cli/command.h"
#include "cli/formats.h"
#include "cli/load.h"

#include <stdlib.h>

static int report(const struct options *options, GError **error)
{
	const char *path = options->arguments[0];
	const struct format *format = format_choose(options, error);
	g_autoptr(Profile) profile = format ? load_profile(options, path, error) : NULL;
	g_autoptr(Table) table =
	        profile ? advised_table_build(profile, &options->query, error) : NULL;
	if (!table)
		return EXIT_ERROR;
	struct report report = {
	        .table = table, .capture = path, .top = options->top, .weight = options->weight};
	return format_write(format, &report, options, error) ? EXIT_SUCCESS : EXIT_ERROR;
}

const struct command report_command = {
        .name = "report",
        .arguments = "FILE",
        .summary = "Report a capture's waste as text, json, csv, html, pprof or folded",
        .examples = "  heapslack report shop.slack --by type\n"
                    "  heapslack report shop.slack --view exit --by stack     leaks, with their "
                    "stacks\n"
                    "  heapslack report shop.slack --allocator jemalloc\n"
                    "  heapslack report build.slack --process all --format json\n"
                    "  heapslack report shop.slack --format html -o shop.html\n",
        .min_arguments = 1,
        .max_arguments = 1,
        .shared_options = OPTIONS_REPORT,
        .run = report,
};
