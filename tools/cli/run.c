#include "analysis/size_text.h"
#include "base/failure.h"
#include "classes/class_files.h"
#include "cli/agent_path.h"
#include "cli/command.h"
#include "cli/load.h"
#include "cli/read_ahead.h"
#include "cli/saved_report.h"
#include "contents/contents.h"
#include "model/contents_sharing.h"
#include "process/launch.h"
#include "process/live.h"
#include "process/poller.h"
#include "process/preload_check.h"
#include "process/raw_folder.h"
#include "process/tree.h"
#include "report/output.h"
#include "report/terminal.h"

#include <inttypes.h>
#include <signal.h>

static gboolean quiet;
static gboolean no_contents;
static gboolean keeps_examples;
static char *sample;

static const GOptionEntry entries[] = {
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print no report", NULL},
        {"sample", 0, 0, G_OPTION_ARG_FILENAME, &sample,
         "Record about one block in every BYTES allocated", "BYTES"},
        {"no-contents", 0, 0, G_OPTION_ARG_NONE, &no_contents,
         "Only count; read nothing of the heap", NULL},
        {"examples", 0, 0, G_OPTION_ARG_NONE, &keeps_examples,
         "Keep an example of each site's repeated text, which may be a secret", NULL},
        {0},
};

struct run {
	const struct options *options;
	const char *folder;
	struct launched launched;
	struct read_ahead *read_ahead;
	struct poller *poller;
	struct reader *reader; // NULL if no heap is read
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

static void note_survivors(struct profile *profile, const GArray *pids, const char *folder)
{
	g_autofree char *others =
	        pids->len > 1 ? g_strdup_printf(" (and %u more)", pids->len - 1) : g_strdup("");
	profile_add_loss(profile,
	                 "process %u%s outlived the run as a daemon and is still running, so this "
	                 "is a snapshot; for the rest, merge the folder %s later",
	                 g_array_index(pids, uint32_t, 0), others, folder);
}

static void keep_folder(const struct run *run)
{
	const char *output = run->options->output;
	raw_folder_link(run->folder, output && !output_is_stream(output) ? output : ".");
}

static void on_started(void *context)
{
	struct run *run = context;
	run->poller = poller_start(run->folder);
	if (run->reader)
		reader_start(run->reader, run->poller);
	run->read_ahead = read_ahead_start(run->folder, &run->options->symbols);
}

static void on_ending(void *context)
{
	const struct run *run = context;
	if (run->reader)
		reader_read_now(run->reader);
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
	read_ahead_cancel(run->read_ahead);
	terminal_show_progress();
	g_autoptr(GArray) survivors = live_users_of(run->folder);
	g_autoptr(Poller) poller = run->poller;
	poller_stop(poller);
	struct capture_merger *merger = capture_merger_new(SUM_AT_LIMIT);
	bool whole = tree_merge(merger, run->folder, &run->launched);
	g_autoptr(Profile) profile = capture_merger_finish(merger);
	// Each of the other threads is waited for only when its work is needed.
	g_autoptr(Resolver) resolver = read_ahead_stop(run->read_ahead);
	resolver_resolve(resolver, profile);
	g_autoptr(GPtrArray) heaps = run->reader ? reader_stop(run->reader) : g_ptr_array_new();
	poller_fill(poller, profile);
	contents_join_all(resolver, profile, heaps);
	profile_share_contents(profile);
	load_say_unused_options(resolver, &run->options->symbols);
	if (survivors->len)
		note_survivors(profile, survivors, run->folder);
	g_autofree char *output = saved_report_path(run->options, run->options->arguments[0],
	                                            (uint32_t)run->launched.pid);
	g_autoptr(GError) cause = NULL;
	g_autoptr(Table) table = NULL;
	bool saved = saved_report_save(profile, output, quiet ? NULL : &run->options->query, &table,
	                               &cause);
	witness_stop(run->launched.witness);
	if (saved && whole && !survivors->len)
		raw_folder_remove(run->folder);
	else
		keep_folder(run);
	if (!saved)
		return fail(error, "%s; the raw captures remain in %s", cause->message,
		            run->folder);
	return saved_report_print(stderr, profile, table, output, error);
}

static bool require_linux_program(const char *program, GError **error)
{
	g_autofree char *path = g_find_program_in_path(program);
	return class_files_format(path ?: program) != BINARY_MACHO ||
	       fail(error,
	            "%s is built for Apple's platforms (Mach-O) and cannot run here; "
	            "heapslack classes %s audits it without running it",
	            program, program);
}

static int run_program(const struct options *options, GError **error)
{
	if (!require_linux_program(options->arguments[0], error) ||
	    !saved_report_check(options, error))
		return EXIT_ERROR;
	g_autofree char *folder =
	        raw_folder_make(options->output ?: "heapslack", options->arguments, error);
	if (!folder)
		return EXIT_ERROR;
	struct run run = {.options = options, .folder = folder};
	g_auto(GStrv) environment = make_environment(&run, error);
	// A folder that cannot hold the doorbell cannot hold a capture, and the agent says so.
	if (environment && !no_contents &&
	    (g_strcmp0(g_environ_getenv(environment, "HEAPSLACK_SAMPLE") ?: "0", "0") == 0))
		run.reader = reader_new(folder, keeps_examples);
	if (!environment ||
	    !launch(options->arguments, environment,
	            (struct launch_handlers){on_started, on_killed, on_ending, &run}, &run.launched,
	            error)) {
		if (run.reader)
			g_ptr_array_unref(reader_stop(run.reader));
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
