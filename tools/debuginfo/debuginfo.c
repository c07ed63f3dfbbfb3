#include "debuginfo/debuginfo.h"

#include "debuginfo/binary.h"
#include "debuginfo/infer/infer.h"

void debuginfo_resolve(struct profile *profile, const struct debuginfo_options *options)
{
	g_autoptr(GHashTable) binaries =
	        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)binary_close);
	for (guint i = 0; i < profile->locations->len; i++) {
		struct location *location = &g_array_index(profile->locations, struct location, i);
		if (location->frame_count)
			continue;
		if (!location->module) {
			location_set_frames(profile, location, &(struct frame){0}, 1);
			continue;
		}
		struct binary *binary = g_hash_table_lookup(binaries, location->module);
		if (!binary) {
			binary = binary_open(location->module, options);
			g_hash_table_insert(binaries, location->module, binary);
		}
		binary_name_location(binary, profile, location);
	}
	if (!options->names_only)
		infer_typings(profile, binaries);
}
