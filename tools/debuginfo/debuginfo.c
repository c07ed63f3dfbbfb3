#include "debuginfo/debuginfo.h"

void debuginfo_resolve(struct profile *profile, const struct debuginfo_options *options)
{
	(void)options;
	for (guint i = 0; i < profile->locations->len; i++) {
		struct location *location = &g_array_index(profile->locations, struct location, i);
		if (!location->frame_count)
			location_set_frames(profile, location, &(struct frame){0}, 1);
	}
}
