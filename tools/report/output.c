#include "report/output.h"

#include "base/failure.h"
#include "report/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *volatile unfinished;

static bool fail_to_write(const char *path, GError **error)
{
	return fail(error, "cannot write %s: %s", path ? path : "the output", g_strerror(errno));
}

bool output_is_stream(const char *path)
{
	struct stat status;
	if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
		return false;
	return !S_ISLNK(status.st_mode) || g_str_has_prefix(path, "/dev/std") ||
	       g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/");
}

static void remove_unfinished(int signal_number)
{
	if (unfinished)
		unlink(unfinished);
	raise(signal_number);
}

static void remove_if_killed(const char *temporary)
{
	static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
	unfinished = temporary;
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		struct sigaction action;
		if (sigaction(signals[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL)
			continue;
		action = (struct sigaction){.sa_handler = remove_unfinished,
		                            .sa_flags = SA_RESETHAND};
		sigaction(signals[i], &action, NULL);
	}
}

// Any other link is replaced and not followed, as someone else may have planted it.
static int open_file(struct output *output, int mode)
{
	if (output_is_stream(output->path))
		return open(output->path, O_WRONLY | O_APPEND | O_CLOEXEC);
	struct stat status;
	if (lstat(output->path, &status) == 0 && S_ISREG(status.st_mode)) {
		if (access(output->path, W_OK) != 0)
			return -1;
		mode &= (int)status.st_mode;
	}
	g_autofree char *folder = g_path_get_dirname(output->path);
	g_autofree char *temporary = g_build_filename(folder, ".heapslack-XXXXXX", NULL);
	int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, mode);
	if (descriptor >= 0)
		remove_if_killed(output->temporary = g_steal_pointer(&temporary));
	return descriptor;
}

struct output *output_open(const char *path, int mode, GError **error)
{
	// Past a file size limit, a write should fail and not kill.
	(void)signal(SIGXFSZ, SIG_IGN);
	g_autoptr(Output) output = g_new0(struct output, 1);
	if (!path || g_str_equal(path, "-")) {
		terminal_clear_progress();
		output->stream = stdout;
		return g_steal_pointer(&output);
	}
	output->path = g_strdup(path);
	int descriptor = open_file(output, mode);
	if (descriptor < 0 || !(output->stream = fdopen(descriptor, "w"))) {
		fail_to_write(path, error);
		return NULL;
	}
	return g_steal_pointer(&output);
}

bool output_check(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	bool exists = access(path, F_OK) == 0;
	if (!exists && errno != ENOENT)
		return fail_to_write(path, error);
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return fail(error, "cannot write %s: it is a folder; give -o a file name", path);
	return access(exists ? path : folder, W_OK) == 0 || fail_to_write(path, error);
}

bool output_close(struct output *output, GError **error)
{
	if (fflush(output->stream) != 0 || ferror(output->stream))
		return fail_to_write(output->path, error);
	if (!output->path)
		return true;
	if (fclose(g_steal_pointer(&output->stream)) != 0 ||
	    (output->temporary && rename(output->temporary, output->path) != 0))
		return fail_to_write(output->path, error);
	unfinished = NULL;
	g_clear_pointer(&output->temporary, g_free);
	return true;
}

void output_free(struct output *output)
{
	if (output->path && output->stream)
		(void)fclose(output->stream);
	if (output->temporary)
		unlink(output->temporary);
	unfinished = NULL;
	g_free(output->temporary);
	g_free(output->path);
	g_free(output);
}
