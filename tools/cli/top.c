#include "base/failure.h"
#include "capture/capture.h"
#include "cli/command.h"
#include "cli/formats.h"
#include "cli/heap_now.h"
#include "cli/load.h"
#include "process/live.h"
#include "process/poller.h"
#include "process/proc.h"
#include "tui/browser.h"

#include <unistd.h>

struct watch {
	const struct options *options;
	struct resolver *resolver;
	struct poller *poller;
	uint32_t pid;
	char *path;
	bool follows_exec; // a pid stands for whichever image it runs; a file, for one
};

static bool is_running(struct watch *watch)
{
	g_autofree char *path = capture_of_process(watch->pid, NULL);
	if (!path || !watch->follows_exec)
		return path && is_same_file(path, watch->path);
	g_free(watch->path);
	watch->path = g_steal_pointer(&path);
	return true;
}

static struct profile *read_snapshot(void *data, bool *ended, GError **error)
{
	struct watch *watch = data;
	*ended = !is_running(watch);
	// heapslack run removes the raw capture when the process ends, which is no fault.
	struct profile *profile = load_unresolved(watch->path, *ended ? NULL : error);
	if (!profile)
		return NULL;
	poller_watch(watch->poller, watch->path);
	poller_fill(watch->poller, profile);
	resolver_resolve(watch->resolver, profile);
	return profile;
}

static bool browse(struct watch *watch, const char *argument, GError **error)
{
	const struct options *options = watch->options;
	struct profile *profile = load_unresolved(watch->path, error);
	if (!profile)
		return false;
	if (!watch->follows_exec && profile->processes->len == 1)
		watch->pid = ((struct process *)profile->processes->pdata[0])->pid;
	bool live = watch->pid && is_running(watch);
	struct query query = options->query;
	if (live && !options->view_given)
		query.view = VIEW_EXIT;
	query.is_now |= live;
	g_autoptr(Resolver) resolver = watch->resolver =
	        live ? resolver_new_lasting(&options->symbols) : resolver_new(&options->symbols);
	g_autoptr(Poller) poller = watch->poller = live ? poller_start(NULL) : NULL;
	if (live) {
		poller_watch(poller, watch->path);
		poller_fill(poller, profile);
	}
	// Types take long to infer: a live view starts without, and the first snapshot brings them.
	if (live)
		resolver_name(resolver, profile);
	else
		resolver_resolve(resolver, profile);
	struct feed feed = {.read = read_snapshot, .data = watch};
	bool shown = browser_run(profile, argument, query, live ? &feed : NULL, error);
	feed_stop(&feed);
	load_say_unused_options(resolver, &options->symbols);
	return shown;
}

static bool require_terminal(const char *command, const char *subject, GError **error)
{
	return (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) ||
	       fail(error, "top needs a terminal; for a snapshot, use heapslack %s %s", command,
	            subject);
}

static struct profile *read_unprofiled(void *data, bool *ended, GError **error)
{
	const struct watch *watch = data;
	g_autoptr(GError) fault = NULL;
	struct profile *profile = heap_now_of_process(watch->resolver, watch->pid, NULL,
	                                              (struct now_terms){0}, &fault);
	struct proc_stat stat;
	*ended = !proc_stat_read(watch->pid, &stat) || stat.ended;
	if (fault && !*ended)
		g_propagate_error(error, g_steal_pointer(&fault));
	return profile;
}

static bool browse_unprofiled(struct watch *watch, const char *argument, GError **error)
{
	struct locate_options symbols = heap_now_symbols(&watch->options->symbols, watch->pid);
	g_autoptr(Resolver) resolver = watch->resolver = resolver_new_lasting(&symbols);
	struct profile *profile =
	        heap_now_of_process(resolver, watch->pid, NULL, (struct now_terms){0}, error);
	if (!profile || !require_terminal("snapshot", argument, error)) {
		profile_free(profile);
		return false;
	}
	struct query query = watch->options->query;
	query.view = watch->options->view_given ? query.view : VIEW_EXIT;
	struct feed feed = {.read = read_unprofiled, .data = watch};
	bool shown = browser_run(profile, argument, query, &feed, error);
	feed_stop(&feed);
	return shown;
}

static int top(const struct options *options, GError **error)
{
	const char *argument = options->arguments[0];
	uint32_t pid = load_pid_in(argument);
	struct watch watch = {.options = options, .pid = pid, .follows_exec = pid != 0};
	watch.path = pid ? capture_of_process(watch.pid, NULL) : g_strdup(argument);
	bool shown = watch.path ? require_terminal("report", watch.path, error) &&
	                                  browse(&watch, argument, error)
	                        : browse_unprofiled(&watch, argument, error);
	g_free(watch.path);
	return shown ? 0 : EXIT_ERROR;
}

const struct command top_command = {
        .name = "top",
        .arguments = "PID|FILE",
        .summary = "Browse a capture, or watch a running process, in the terminal",
        .examples = "  heapslack top shop.slack\n"
                    "  LD_PRELOAD=$(heapslack agent-path) ./server & heapslack top $!\n",
        .min_arguments = 1,
        .max_arguments = 1,
        .shared_options = OPTIONS_QUERY | OPTION_SYMBOLS,
        .run = top,
};
