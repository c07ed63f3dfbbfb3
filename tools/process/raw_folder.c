#include "process/raw_folder.h"

#include "base/failure.h"
#include "process/scratch.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Children that drop root can add a capture, but can neither list nor remove the others.
#define SHARED_MODE 01733
#define MAX_STEM_BYTES 200

static char *name_prefix(const char *output)
{
	g_autofree char *name = g_path_get_basename(output);
	return g_strdup_printf("%.*s.raw-", MAX_STEM_BYTES, name);
}

// Tells apart, in a shared folder, the outputs of one name in different folders.
static char *name_suffix(const char *output)
{
	g_autofree char *path = g_canonicalize_filename(output, NULL);
	return g_strdup_printf(".%08x", g_str_hash(path));
}

static char *make_in(const char *parent, const char *output, const char *suffix)
{
	g_autofree char *prefix = name_prefix(output);
	g_autofree char *folder = g_strdup_printf("%s/%sXXXXXX%s", parent, prefix, suffix);
	if (g_mkdtemp(folder) && (geteuid() != 0 || chmod(folder, SHARED_MODE) == 0))
		return g_steal_pointer(&folder);
	return NULL;
}

char *raw_folder_make(const char *output, char *const *arguments, GError **error)
{
	g_auto(GStrv) parents = scratch_folders(arguments);
	g_autofree char *suffix = name_suffix(output);
	char *folder = NULL;
	for (char **parent = parents; *parent && !folder; parent++)
		folder = make_in(*parent, output, suffix);
	g_autofree char *beside = g_path_get_dirname(output);
	g_autofree char *real_beside = folder ? NULL : realpath(beside, NULL);
	if (real_beside)
		folder = make_in(real_beside, output, "");
	if (!folder)
		fail(error,
		     "cannot make a folder for the raw captures: %s; set TMPDIR to one that "
		     "you can write in",
		     g_strerror(errno));
	return folder;
}

void raw_folder_link(const char *folder, const char *output)
{
	g_autofree char *beside = g_path_get_dirname(output);
	g_autofree char *link = g_strconcat(beside, strrchr(folder, '/'), NULL);
	g_strrstr(link, ".raw-")[strlen(".raw-XXXXXX")] = '\0';
	(void)!symlink(folder, link);
}

char *raw_folder_find(const char *output)
{
	g_autofree char *prefix = name_prefix(output);
	g_autofree char *suffix = name_suffix(output);
	g_auto(GStrv) parents = scratch_folders(NULL);
	char *newest = NULL;
	time_t newest_time = 0;
	for (char **parent = parents; *parent; parent++) {
		g_autoptr(GDir) entries = g_dir_open(*parent, 0, NULL);
		for (const char *name; entries && (name = g_dir_read_name(entries));) {
			g_autofree char *path = g_build_filename(*parent, name, NULL);
			struct stat status;
			if (!g_str_has_prefix(name, prefix) || !g_str_has_suffix(name, suffix) ||
			    lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) ||
			    status.st_uid != geteuid() || status.st_mtime < newest_time)
				continue;
			g_free(newest);
			newest = g_steal_pointer(&path);
			newest_time = status.st_mtime;
		}
	}
	return newest;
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
