#include "cli/load.h"

#include "report/output.h"

uint32_t load_pid_in(const char *argument)
{
	g_autofree char *word = g_strstrip(g_strdup(argument));
	guint64 pid = 0;
	if (!g_file_test(argument, G_FILE_TEST_IS_REGULAR))
		g_ascii_string_to_unsigned(word, 10, 1, G_MAXINT32, &pid, NULL);
	return (uint32_t)pid;
}

struct profile *load_profile(const struct options *options, const char *path, GError **error)
{
	uint32_t pid = load_pid_in(path);
	g_autofree char *file = pid ? capture_of_process(pid, error) : g_strdup(path);
	if (!file)
		return NULL;
	struct gathering *gathering = gathering_new(POOL_AT_LIMIT);
	if (gathering_add(gathering, file, error))
		return load_gathered(options, gathering);
	profile_free(gathering_finish(gathering));
	return NULL;
}

struct profile *load_gathered(const struct options *options, struct gathering *gathering)
{
	struct profile *profile = gathering_finish(gathering);
	for (guint i = 0; i < profile->locations->len; i++) {
		if (!g_array_index(profile->locations, struct location, i).frame_count) {
			debuginfo_resolve(profile, &options->symbols);
			break;
		}
	}
	return profile;
}

bool save_profile(const struct profile *profile, const char *path, GError **error)
{
	g_autoptr(Output) output = output_open(path, 0600, error);
	return output && capture_write(profile, output->stream, error) &&
	       output_close(output, error);
}
