#include "cli/saved_report.h"

#include "advice/advised_table.h"
#include "base/failure.h"
#include "base/progress.h"
#include "cli/load.h"
#include "cli/output_guard.h"
#include "report/report.h"
#include "report/terminal.h"

#include <errno.h>
#include <unistd.h>

bool saved_report_check(const struct options *options, GError **error)
{
	if (!options->output)
		return access(".", W_OK) == 0 ||
		       fail(error, "cannot write in .: %s; choose another place with -o",
		            g_strerror(errno));
	if (g_str_equal(options->output, "-"))
		return fail(
		        error,
		        "-o: standard output is the program's or the report's; give a file name");
	return output_guard_capture(options->output, error);
}

char *saved_report_path(const struct options *options, const char *program, uint32_t pid)
{
	if (options->output)
		return g_strdup(options->output);
	g_autofree char *name = g_path_get_basename(program);
	char *path = g_strdup_printf("%s.%u.slack", name, pid);
	for (int copy = 1; g_file_test(path, G_FILE_TEST_EXISTS); copy++) {
		g_free(path);
		path = g_strdup_printf("%s.%u.%d.slack", name, pid, copy);
	}
	return path;
}

struct analysis {
	const struct profile *profile;
	const struct query *query;
};

// These commands have no option that could select a missing process, which is the only error.
static void *analyse(void *data)
{
	const struct analysis *analysis = data;
	progress_mute_thread();
	return advised_table_build(analysis->profile, analysis->query, NULL);
}

bool saved_report_save(const struct profile *profile, const char *path, const struct query *query,
                       struct table **table, GError **error)
{
	struct analysis analysis = {profile, query};
	GThread *thread = query && profile->processes->len
	                          ? g_thread_new("analysis", analyse, &analysis)
	                          : NULL;
	bool saved = save_profile(profile, path, error);
	*table = thread ? g_thread_join(thread) : NULL;
	return saved;
}

bool saved_report_print(FILE *out, const struct profile *profile, const struct table *table,
                        const char *path, GError **error)
{
	terminal_clear_progress();
	if (!table) {
		load_say_warnings(profile);
		for (guint i = 0; i < profile->losses->len; i++)
			terminal_say("%s", (char *)profile->losses->pdata[i]);
		return true;
	}
	// Standard error may end in the program's own output.
	if (out == stderr)
		fputc('\n', out);
	return report_write_text(out, &(struct report){.table = table, .capture = path}, error);
}
