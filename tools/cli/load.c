#include "cli/load.h"

#include "report/output.h"

struct profile *load_profile(const struct options *options, const char *path, GError **error)
{
	struct gathering *gathering = gathering_new(POOL_AT_LIMIT);
	if (gathering_add(gathering, path, error))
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
