#include "cli/raw_folder.h"

#include "base/failure.h"
#include "report/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

// Children that drop root can add a capture, but can neither list nor remove the others.
#define SHARED_MODE 01733
#define MAX_STEM_BYTES 200

char *raw_folder_make(const char *output, GError **error)
{
	g_autofree char *parent =
	        output_is_stream(output) ? g_strdup(g_get_tmp_dir()) : g_path_get_dirname(output);
	g_autofree char *absolute = realpath(parent, NULL);
	g_autofree char *name = g_path_get_basename(output);
	g_autofree char *folder =
	        absolute ? g_strdup_printf("%s/%.*s.raw-XXXXXX", absolute, MAX_STEM_BYTES, name)
	                 : NULL;
	if (folder && g_mkdtemp(folder) && (geteuid() != 0 || chmod(folder, SHARED_MODE) == 0))
		return g_steal_pointer(&folder);
	fail(error, "cannot write in %s: %s; choose another place with -o", parent,
	     g_strerror(errno));
	return NULL;
}

char *raw_folder_pattern(const char *folder)
{
	GString *pattern = g_string_new(folder);
	g_string_replace(pattern, "%", "%%", 0);
	return g_string_free(g_string_append(pattern, "/%n.%p.slack"), false);
}

void raw_folder_remove(const char *folder)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		if (g_str_has_suffix(name, ".slack"))
			unlink(path);
	}
	rmdir(folder);
}
