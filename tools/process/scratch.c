#include "process/scratch.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// Everything is in the root, which is where services run.
static bool lies_in(const char *real_path, const char *folder)
{
	g_autofree char *real_folder = realpath(folder, NULL);
	return real_folder && g_str_has_prefix(real_path, real_folder) &&
	       strchr("/", real_path[strlen(real_folder)]);
}

static bool is_in_sight(const char *real_path, char *const *arguments)
{
	for (; arguments && *arguments; arguments++)
		if (lies_in(real_path, *arguments))
			return true;
	return lies_in(real_path, ".");
}

char **scratch_folders(char *const *arguments)
{
	// /tmp is often in memory, and emptied by a reboot.
	const char *choices[] = {g_getenv("TMPDIR") ?: "", "/var/tmp", "/tmp", "/dev/shm"};
	GPtrArray *folders = g_ptr_array_new();
	int hidden = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
		char *folder = realpath(choices[i], NULL);
		if (folder)
			g_ptr_array_insert(folders, is_in_sight(folder, arguments) ? -1 : hidden++,
			                   folder);
	}
	g_ptr_array_add(folders, NULL);
	return (char **)g_ptr_array_free(folders, false);
}
