#include "base/failure.h"
#include "base/progress.h"
#include "cli/command.h"
#include "cli/load.h"
#include "cli/output_guard.h"
#include "process/tree.h"
#include "report/terminal.h"

#include <stdlib.h>

static struct profile *read_all(const struct options *options, GError **error)
{
	struct capture_merger *merger = capture_merger_new(SUM_EARLY);
	for (int i = 0; i < options->argument_count; i++) {
		progress_step("merging", i, options->argument_count);
		// A folder of captures may have a number for its name.
		const char *argument = options->arguments[i];
		g_autofree char *path = g_file_test(argument, G_FILE_TEST_IS_DIR)
		                                ? g_strdup(argument)
		                                : load_path_of(argument, error);
		if (!path || !tree_merge_path(merger, path, error)) {
			profile_free(capture_merger_finish(merger));
			return NULL;
		}
	}
	return load_merged(options, merger);
}

static int merge(const struct options *options, GError **error)
{
	if (!options->output) {
		fail(error, "merge needs a file to write; name it with -o");
		return EXIT_ERROR;
	}
	g_autoptr(Profile) profile =
	        output_guard_capture(options->output, error) ? read_all(options, error) : NULL;
	if (!profile || !save_profile(profile, options->output, error))
		return EXIT_ERROR;
	load_say_warnings(profile);
	for (guint i = 0; i < profile->losses->len; i++)
		terminal_say("%s", (char *)profile->losses->pdata[i]);
	for (guint i = 0; i < profile->processes->len; i++) {
		const struct process *process = profile->processes->pdata[i];
		if (process->summed->len)
			terminal_say("the %u smallest processes of %s are kept as their sum",
			             process->summed->len, process->program);
	}
	return EXIT_SUCCESS;
}

const struct command merge_command = {
        .name = "merge",
        .arguments = "FILE|PID... -o OUT",
        .summary = "Gather raw or finished captures into one finished capture",
        .examples = "  heapslack merge nginx.*.slack -o nginx.slack\n"
                    "  heapslack merge 4242 -o counts.slack     while that process runs\n"
                    "  heapslack merge arm/*.slack --sysroot arm/root -o arm.slack\n",
        .min_arguments = 1,
        .max_arguments = -1,
        .shared_options = OPTION_OUTPUT | OPTION_SYMBOLS,
        .run = merge,
};
