#include "cli/load.h"

#include "base/failure.h"
#include "base/side_by_side.h"
#include "classes/audit.h"
#include "classes/class_files.h"
#include "cli/output_guard.h"
#include "process/live.h"
#include "process/raw_folder.h"
#include "process/tree.h"
#include "report/output.h"
#include "report/terminal.h"

uint32_t load_pid_in(const char *argument)
{
	g_autofree char *word = g_strstrip(g_strdup(argument));
	guint64 pid = 0;
	if (!g_file_test(argument, G_FILE_TEST_IS_REGULAR))
		g_ascii_string_to_unsigned(word, 10, 1, G_MAXINT32, &pid, NULL);
	return (uint32_t)pid;
}

static bool require_finished_run(const char *path, GError **error)
{
	g_autofree char *folder =
	        g_file_test(path, G_FILE_TEST_EXISTS) ? NULL : raw_folder_find(path);
	return !folder || fail(error,
	                       "%s: No such file or directory; a run that was killed or is still "
	                       "going has raw captures for that name in %s, so give that folder",
	                       path, folder);
}

char *load_path_of(const char *argument, GError **error)
{
	uint32_t pid = load_pid_in(argument);
	g_autofree char *path = pid ? capture_of_process(pid, error) : g_strdup(argument);
	return path && require_finished_run(path, error) ? g_steal_pointer(&path) : NULL;
}

struct profile *load_unresolved(const char *path, GError **error)
{
	enum binary_format format = class_files_format(path);
	if (format) {
		// An ELF file without classes was hardly meant as a list of them.
		struct profile *audit =
		        audit_files((const char *[]){path, NULL}, (struct audit_options){0},
		                    format == BINARY_MACHO ? error : NULL);
		if (audit || format == BINARY_MACHO)
			return audit;
	}
	g_autofree char *file = load_path_of(path, error);
	if (!file)
		return NULL;
	struct capture_merger *merger = capture_merger_new(SUM_AT_LIMIT);
	bool read = tree_merge_path(merger, file, error);
	g_autoptr(Profile) profile = capture_merger_finish(merger);
	live_mark_running(profile, load_pid_in(path));
	return read ? g_steal_pointer(&profile) : NULL;
}

void load_say_unused_options(const struct resolver *resolver, const struct locate_options *symbols)
{
	for (char **folder = symbols->debug_folders; folder && *folder; folder++)
		if (!resolver_has_used(resolver, *folder))
			terminal_say(
			        "--debug-dir %s was not used: it has no file for a binary that "
			        "lacks one, as NAME, NAME.debug or .build-id/xx/*.debug of the "
			        "same build",
			        *folder);
	const char *servers = g_getenv("DEBUGINFOD_URLS");
	if (symbols->debuginfod && (!servers || !*servers))
		terminal_say("--debuginfod was not used: DEBUGINFOD_URLS names no server");
	if (symbols->sysroot && !resolver_has_used(resolver, symbols->sysroot))
		terminal_say(
		        "--sysroot %s was not used: it has no file that this capture lacks, at "
		        "the recorded path and of the same build",
		        symbols->sysroot);
}

void load_resolve(struct profile *profile, const struct locate_options *symbols)
{
	g_autoptr(Resolver) resolver = resolver_new(symbols);
	resolver_resolve(resolver, profile);
	load_say_unused_options(resolver, symbols);
}

struct profile *load_profile(const struct options *options, const char *path, GError **error)
{
	struct profile *profile = load_unresolved(path, error);
	if (profile)
		load_resolve(profile, &options->symbols);
	return profile;
}

struct load_job {
	const char *path;
	struct profile **profile;
	GError **error;
};

static void *load_one(void *data)
{
	const struct load_job *job = data;
	return *job->profile = load_unresolved(job->path, job->error);
}

bool load_pair(const struct options *options, const char *const paths[2], struct profile **first,
               struct profile **second, GError **error)
{
	g_autoptr(GError) second_error = NULL;
	side_by_side(load_one, &(struct load_job){paths[0], first, error},
	             &(struct load_job){paths[1], second, &second_error});
	if (*first && !*second)
		g_propagate_error(error, g_steal_pointer(&second_error));
	if (!*first || !*second)
		return false;
	g_autoptr(Resolver) resolver = resolver_new(&options->symbols);
	resolver_resolve(resolver, *first);
	resolver_resolve(resolver, *second);
	load_say_unused_options(resolver, &options->symbols);
	return true;
}

struct profile *load_merged(const struct options *options, struct capture_merger *merger)
{
	struct profile *profile = capture_merger_finish(merger);
	live_mark_running(profile, 0);
	load_resolve(profile, &options->symbols);
	return profile;
}

void load_say_warnings(const struct profile *profile)
{
	for (guint i = 0; i < profile->modules->len; i++) {
		const struct module *module = profile->modules->pdata[i];
		if (module->warning)
			terminal_say("%s: %s", module->name, module->warning);
	}
}

bool save_profile(const struct profile *profile, const char *path, GError **error)
{
	// The name may have been taken since the command checked it.
	if (!output_guard_capture(path, error))
		return false;
	g_autoptr(Output) output = output_open(path, 0600, error);
	return output && capture_write(profile, output->stream, error) &&
	       output_close(output, error);
}
