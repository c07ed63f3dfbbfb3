#include "cli/load.h"
#include "process/live.h"

#include "base/side_by_side.h"
#include "report/output.h"

uint32_t load_pid_in(const char *argument)
{
	g_autofree char *word = g_strstrip(g_strdup(argument));
	guint64 pid = 0;
	if (!g_file_test(argument, G_FILE_TEST_IS_REGULAR))
		g_ascii_string_to_unsigned(word, 10, 1, G_MAXINT32, &pid, NULL);
	return (uint32_t)pid;
}

struct profile *load_unresolved(const char *path, GError **error)
{
	uint32_t pid = load_pid_in(path);
	g_autofree char *file = pid ? capture_of_process(pid, error) : g_strdup(path);
	if (!file)
		return NULL;
	struct gathering *gathering = gathering_new(POOL_AT_LIMIT);
	if (gathering_add(gathering, file, error))
		return gathering_finish(gathering);
	profile_free(gathering_finish(gathering));
	return NULL;
}

void load_resolve(struct profile *profile, const struct locate_options *symbols)
{
	for (guint i = 0; i < profile->locations->len; i++) {
		if (!g_array_index(profile->locations, struct location, i).frame_count) {
			debuginfo_resolve(profile, symbols);
			break;
		}
	}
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
	// In turn: Capstone sets itself up without a lock.
	load_resolve(*first, &options->symbols);
	load_resolve(*second, &options->symbols);
	return true;
}

struct profile *load_gathered(const struct options *options, struct gathering *gathering)
{
	struct profile *profile = gathering_finish(gathering);
	load_resolve(profile, &options->symbols);
	return profile;
}

bool save_profile(const struct profile *profile, const char *path, GError **error)
{
	g_autoptr(Output) output = output_open(path, 0600, error);
	return output && capture_write(profile, output->stream, error) &&
	       output_close(output, error);
}
