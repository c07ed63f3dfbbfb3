#include "cli/command.h"
#include "cli/heap_now.h"
#include "cli/load.h"
#include "cli/saved_report.h"
#include "process/live.h"

#include <stdlib.h>

static gboolean quiet;
static gboolean stops;
static gboolean keeps_examples;

static const GOptionEntry entries[] = {
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print no report", NULL},
        {"stop", 0, 0, G_OPTION_ARG_NONE, &stops,
         "Hold the process still while it is read, for an exact picture", NULL},
        {"examples", 0, 0, G_OPTION_ARG_NONE, &keeps_examples,
         "Keep an example of each site's repeated text, which may be a secret", NULL},
        {0},
};

static struct profile *read_subject(const struct options *options, uint32_t *pid, GError **error)
{
	const char *argument = options->arguments[0];
	struct now_terms terms = {stops, keeps_examples};
	if (!(*pid = load_pid_in(argument)))
		return heap_now_of_core(&options->symbols, argument, terms, error);
	*pid = live_past_launcher(*pid);
	g_autofree char *raw_path = capture_of_process(*pid, NULL);
	struct locate_options symbols = heap_now_symbols(&options->symbols, *pid);
	g_autoptr(Resolver) resolver = resolver_new(&symbols);
	return heap_now_of_process(resolver, *pid, raw_path, terms, error);
}

static int snapshot(const struct options *options, GError **error)
{
	uint32_t pid = 0;
	g_autoptr(Profile) profile =
	        saved_report_check(options, error) ? read_subject(options, &pid, error) : NULL;
	if (!profile)
		return EXIT_ERROR;
	const struct process *process =
	        profile->processes->len ? profile->processes->pdata[0] : NULL;
	g_autofree char *output = saved_report_path(options, process ? process->program : "process",
	                                            pid || !process ? pid : process->pid);
	struct query query = options->query;
	query.view = VIEW_EXIT;
	query.is_now = true;
	g_autoptr(Table) table = NULL;
	return saved_report_save(profile, output, quiet ? NULL : &query, &table, error) &&
	                       saved_report_print(stdout, profile, table, output, error)
	               ? EXIT_SUCCESS
	               : EXIT_ERROR;
}

const struct command snapshot_command = {
        .name = "snapshot",
        .arguments = "PID|CORE",
        .summary = "Read the heap of any running process or core file, and print the report",
        .examples = "  heapslack snapshot 4242                 writes PROGRAM.4242.slack\n"
                    "  heapslack snapshot 4242 -o noon.slack\n"
                    "  heapslack snapshot core.4242\n",
        .min_arguments = 1,
        .max_arguments = 1,
        .shared_options = OPTION_OUTPUT | OPTION_SYMBOLS,
        .entries = entries,
        .run = snapshot,
};
