#include "analysis/diff.h"

#include "advice/advised_table.h"
#include "cli/command.h"
#include "cli/formats.h"
#include "cli/load.h"
#include "report/diff_text.h"

static int diff_captures(const struct options *options, GError **error)
{
	const struct format *format = format_choose(options, error);
	if (!format)
		return EXIT_ERROR;
	g_autoptr(Profile) before = NULL;
	g_autoptr(Profile) after = NULL;
	if (!load_pair(options, (const char *const *)options->arguments, &before, &after, error))
		return EXIT_ERROR;
	g_autoptr(Diff) diff =
	        diff_build(before, after, &options->query, advised_table_build, error);
	if (!diff)
		return EXIT_ERROR;
	struct report report = {
	        .table = &diff->changes,
	        .top = options->top,
	        .weight = options->weight,
	        .before = diff->before,
	        .after = diff->after,
	};
	struct format chosen = *format;
	if (chosen.write == report_write_text)
		chosen.write = report_write_diff_text;
	return format_write(&chosen, &report, options, error) ? 0 : EXIT_ERROR;
}

const struct command diff_command = {
        .name = "diff",
        .arguments = "BEFORE AFTER",
        .summary = "Compare two captures, also across rebuilds",
        .examples = "  heapslack diff before.slack after.slack\n"
                    "  heapslack diff before.slack after.slack --by type -o change.html\n",
        .min_arguments = 2,
        .max_arguments = 2,
        .shared_options = OPTIONS_REPORT,
        .run = diff_captures,
};
