#include "advice/advised_table.h"
#include "analysis/size_text.h"
#include "base/failure.h"
#include "cli/agent_path.h"
#include "cli/command.h"
#include "cli/load.h"
#include "cli/output_guard.h"
#include "cli/read_ahead.h"
#include "process/launch.h"
#include "process/live.h"
#include "process/preload_check.h"
#include "process/raw_folder.h"
#include "process/tree.h"
#include "report/output.h"
#include "report/report.h"
#include "report/terminal.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

static gboolean quiet;
static char *sample;

static const GOptionEntry entries[] = {
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print no report", NULL},
        {"sample", 0, 0, G_OPTION_ARG_FILENAME, &sample,
         "Record about one block in every BYTES allocated", "BYTES"},
        {0},
};

struct run {
	const struct options *options;
	const char *name; // the program's
	const char *folder;
	struct launched launched;
	struct read_ahead *read_ahead;
};

static char **make_environment(const struct run *run, GError **error)
{
	const char *interval = sample ?: g_getenv("HEAPSLACK_SAMPLE");
	uint64_t sample_bytes = 0;
	if (interval && (sample || *interval) && !size_text_parse(interval, &sample_bytes, error)) {
		g_prefix_error(error, "%s: ", sample ? "--sample" : "HEAPSLACK_SAMPLE");
		return NULL;
	}
	g_autofree char *agent = agent_path_find(run->options->arguments, error);
	if (!agent)
		return NULL;
	g_autofree char *pattern = raw_folder_pattern(run->folder);
	g_autofree char *digits = g_strdup_printf("%" PRIu64, sample_bytes);
	char **environment = g_environ_setenv(g_get_environ(), "HEAPSLACK_OUTPUT", pattern, true);
	if (interval)
		environment = g_environ_setenv(environment, "HEAPSLACK_SAMPLE", digits, true);
	enum preload_problem problem = preload_check(run->options->arguments[0]);
	// Another C library's loader would refuse to start the program.
	if (problem == PRELOAD_FOREIGN)
		return environment;
	const char *others = g_getenv("LD_PRELOAD");
	g_autofree char *entry = g_strconcat(
	        problem == PRELOAD_STATIC || problem == PRELOAD_GO ? PRELOAD_GLIBC_ONLY : "", agent,
	        NULL);
	g_autofree char *preload = g_strjoin(":", entry, others && *others ? others : NULL, NULL);
	return g_environ_setenv(environment, "LD_PRELOAD", preload, true);
}

// Named like a raw capture, and like one never over another.
static char *default_output(const struct run *run)
{
	char *path = g_strdup_printf("%s.%d.slack", run->name, run->launched.pid);
	for (int copy = 1; g_file_test(path, G_FILE_TEST_EXISTS); copy++) {
		g_free(path);
		path = g_strdup_printf("%s.%d.%d.slack", run->name, run->launched.pid, copy);
	}
	return path;
}

static void note_survivors(struct profile *profile, const GArray *pids, const char *folder)
{
	g_autofree char *others =
	        pids->len > 1 ? g_strdup_printf(" (and %u more)", pids->len - 1) : g_strdup("");
	profile_add_loss(profile,
	                 "process %u%s outlived the run as a daemon and is still running, so this "
	                 "is a snapshot; for the rest, merge the folder %s later",
	                 g_array_index(pids, uint32_t, 0), others, folder);
}

static bool print_result(const struct run *run, const struct profile *profile, const char *output,
                         GError **error)
{
	terminal_clear_progress();
	if (quiet || !profile->processes->len) {
		load_say_warnings(profile);
		for (guint i = 0; i < profile->losses->len; i++)
			terminal_say("%s", (char *)profile->losses->pdata[i]);
		return true;
	}
	g_autoptr(Table) table = advised_table_build(profile, &run->options->query, error);
	fputc('\n', stderr);
	return table && report_write_text(
	                        stderr, &(struct report){.table = table, .capture = output}, error);
}

static void keep_folder(const struct run *run)
{
	const char *output = run->options->output;
	raw_folder_link(run->folder, output && !output_is_stream(output) ? output : ".");
}

static void on_started(void *context)
{
	struct run *run = context;
	run->read_ahead = read_ahead_start(run->folder, &run->options->symbols);
}

static void on_killed(void *context)
{
	const struct run *run = context;
	keep_folder(run);
	terminal_say("run was killed; the raw captures remain in %s, which report and merge take",
	             run->folder);
}

static bool finish(const struct run *run, GError **error)
{
	// The program's status matters more than a reader of the report who has left.
	(void)signal(SIGPIPE, SIG_IGN);
	g_autoptr(Resolver) resolver = read_ahead_stop(run->read_ahead);
	terminal_show_progress();
	g_autoptr(GArray) survivors = live_users_of(run->folder);
	struct capture_merger *merger = capture_merger_new(SUM_AT_LIMIT);
	bool whole = tree_merge(merger, run->folder, &run->launched);
	g_autoptr(Profile) profile = capture_merger_finish(merger);
	resolver_resolve(resolver, profile);
	load_say_unused_options(resolver, &run->options->symbols);
	if (survivors->len)
		note_survivors(profile, survivors, run->folder);
	g_autofree char *output =
	        run->options->output ? g_strdup(run->options->output) : default_output(run);
	g_autoptr(GError) cause = NULL;
	bool saved = save_profile(profile, output, &cause);
	witness_stop(run->launched.witness);
	if (saved && whole && !survivors->len)
		raw_folder_remove(run->folder);
	else
		keep_folder(run);
	if (!saved)
		return fail(error, "%s; the raw captures remain in %s", cause->message,
		            run->folder);
	return print_result(run, profile, output, error);
}

static bool check_output(const char *output, GError **error)
{
	if (!output)
		return access(".", W_OK) == 0 ||
		       fail(error, "cannot write in .: %s; choose another place with -o",
		            g_strerror(errno));
	if (g_str_equal(output, "-"))
		return fail(error, "-o: standard output is the program's; give a file name");
	return output_guard_capture(output, error);
}

static int run_program(const struct options *options, GError **error)
{
	if (!check_output(options->output, error))
		return EXIT_ERROR;
	g_autofree char *name = g_path_get_basename(options->arguments[0]);
	g_autofree char *folder =
	        raw_folder_make(options->output ?: "heapslack", options->arguments, error);
	if (!folder)
		return EXIT_ERROR;
	struct run run = {.options = options, .name = name, .folder = folder};
	g_auto(GStrv) environment = make_environment(&run, error);
	if (!environment ||
	    !launch(options->arguments, environment,
	            (struct launch_handlers){on_started, on_killed, &run}, &run.launched, error)) {
		raw_folder_remove(folder);
		return EXIT_ERROR;
	}
	return finish(&run, error) ? run.launched.status : EXIT_ERROR;
}

const struct command run_command = {
        .name = "run",
        .arguments = "[--] PROGRAM [ARGS...]",
        .summary = "Profile a program and its children, and print the report",
        .examples = "  heapslack run ./shop                    writes shop.PID.slack\n"
                    "  heapslack run -o build.slack -- make -j2\n"
                    "  heapslack run --quiet --sample 512KiB ./server\n",
        .min_arguments = 1,
        .max_arguments = -1,
        .shared_options = OPTION_OUTPUT | OPTION_SYMBOLS | OPTIONS_END_AT_ARGUMENT,
        .entries = entries,
        .run = run_program,
};
