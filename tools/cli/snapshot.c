#include "base/failure.h"
#include "cli/command.h"
#include "cli/load.h"
#include "cli/saved_report.h"
#include "contents/contents.h"
#include "heap/reading.h"
#include "process/live.h"

#include <stdlib.h>

static gboolean quiet;
static gboolean keeps_examples;

static const GOptionEntry entries[] = {
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print no report", NULL},
        {"examples", 0, 0, G_OPTION_ARG_NONE, &keeps_examples,
         "Keep an example of each site's repeated text, which may be a secret", NULL},
        {0},
};

// The heap is read before the counts are, so that each of its blocks has a bucket.
static struct profile *snapshot_profiled(const struct options *options, uint32_t pid,
                                         const char *raw_path, GError **error)
{
	struct agent_identity identity = {0};
	struct agent agent;
	g_autoptr(GError) refusal = NULL;
	if (!agent_identity_read(raw_path, &identity))
		fail(&refusal, "it has the agent of another release");
	g_autoptr(GPtrArray) all =
	        g_ptr_array_new_with_free_func((GDestroyNotify)process_heaps_free);
	struct process_heaps *heaps =
	        g_memdup2(&(struct process_heaps){.identity = identity}, sizeof(*heaps));
	g_ptr_array_add(all, heaps);
	// In a container, the process knows itself by another pid.
	identity.pid = pid;
	if (!refusal && agent_find(identity, &agent, &refusal)) {
		heaps->mapped[READING_AT_EXIT] = mapped_read(&agent, NO_DEADLINE);
		heaps->heaps[READING_AT_EXIT] = agent_read_heap(
		        &agent, (struct reading_terms){NULL, NO_DEADLINE, keeps_examples},
		        &refusal);
	}
	heaps->refusal = refusal ? g_strdup(refusal->message) : NULL;
	struct profile *profile = load_unresolved(raw_path, error);
	if (!profile)
		return NULL;
	g_autoptr(Resolver) resolver = resolver_new(&options->symbols);
	resolver_resolve(resolver, profile);
	contents_join_all(resolver, profile, all);
	return profile;
}

static int snapshot(const struct options *options, GError **error)
{
	uint32_t pid = load_pid_in(options->arguments[0]);
	if (!pid) {
		fail(error, "%s is no pid; give that of a running process", options->arguments[0]);
		return EXIT_ERROR;
	}
	if (!saved_report_check(options, error))
		return EXIT_ERROR;
	pid = live_past_launcher(pid);
	g_autofree char *raw_path = capture_of_process(pid, error);
	g_autoptr(Profile) profile =
	        raw_path ? snapshot_profiled(options, pid, raw_path, error) : NULL;
	if (!profile)
		return EXIT_ERROR;
	g_autofree char *output = saved_report_path(
	        options,
	        profile->processes->len ? ((struct process *)profile->processes->pdata[0])->program
	                                : "process",
	        pid);
	struct query query = options->query;
	query.view = VIEW_EXIT;
	query.is_now = true;
	return save_profile(profile, output, error) &&
	                       saved_report_print(stdout, profile, &query, output, quiet, error)
	               ? EXIT_SUCCESS
	               : EXIT_ERROR;
}

const struct command snapshot_command = {
        .name = "snapshot",
        .arguments = "PID",
        .summary = "Read the heap of a running process, and print the report",
        .examples = "  heapslack snapshot 4242                 writes PROGRAM.4242.slack\n"
                    "  heapslack snapshot 4242 -o noon.slack\n",
        .min_arguments = 1,
        .max_arguments = 1,
        .shared_options = OPTION_OUTPUT | OPTION_SYMBOLS,
        .entries = entries,
        .run = snapshot,
};
