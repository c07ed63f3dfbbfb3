#include "debuginfo/debuginfo.h"

#include "debuginfo/binary.h"
#include "debuginfo/infer/infer.h"

#define MAX_THREADS 4

static void open_in_thread(void *binary, void *options)
{
	binary_open(binary, options);
}

// Modules are opened side by side: the time goes into expanding debug sections and sorting symbols.
static GHashTable *open_binaries(const struct profile *profile,
                                 const struct debuginfo_options *options)
{
	GHashTable *binaries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)binary_free);

	GThreadPool *pool =
	        g_thread_pool_new(open_in_thread, (void *)options,
	                          (int)MIN(g_get_num_processors(), MAX_THREADS), TRUE, NULL);
	for (guint i = 0; i < profile->locations->len; i++) {
		const struct location *location =
		        &g_array_index(profile->locations, struct location, i);
		if (location->frame_count || !location->module ||
		    g_hash_table_contains(binaries, location->module))
			continue;
		struct binary *binary = binary_new(location->module);
		g_hash_table_insert(binaries, location->module, binary);
		g_thread_pool_push(pool, binary, NULL);
	}
	g_thread_pool_free(pool, FALSE, TRUE);
	return binaries;
}

void debuginfo_resolve(struct profile *profile, const struct debuginfo_options *options)
{
	g_autoptr(GHashTable) binaries = open_binaries(profile, options);
	for (guint i = 0; i < profile->locations->len; i++) {
		struct location *location = &g_array_index(profile->locations, struct location, i);
		if (location->frame_count)
			continue;
		if (location->module)
			binary_name_location(g_hash_table_lookup(binaries, location->module),
			                     profile, location);
		else
			location_set_frames(profile, location, &(struct frame){0}, 1);
	}
	if (!options->names_only)
		infer_typings(profile, binaries);
}
