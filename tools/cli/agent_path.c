#include "cli/agent_path.h"

#include "base/failure.h"
#include "cli/command.h"
#include "process/scratch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define AGENT_NAME "libheapslack.so"
#define PRELOAD_SPECIAL " :$"

static char *find_installed(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	if (!self)
		return NULL;
	g_autofree char *folder = g_path_get_dirname(self);
	g_autofree char *built = g_build_filename(folder, AGENT_NAME, NULL);
	if (access(built, R_OK) == 0)
		return g_steal_pointer(&built);
	g_autofree char *installed =
	        g_canonicalize_filename(BINDIR_TO_PKGLIBDIR "/" AGENT_NAME, folder);
	if (access(installed, R_OK) == 0)
		return g_steal_pointer(&installed);
	fail(error, "cannot read %s: %s; reinstall heapslack", installed, g_strerror(errno));
	return NULL;
}

// Whoever can write to the folder chooses the code that every profiled program loads.
static bool make_own_folder(const char *folder)
{
	struct stat status;
	if (mkdir(folder, 0711) == 0)
		return chmod(folder, 0711) == 0;
	return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
	       status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

// LD_PRELOAD has no quoting. The link stays, since a daemon may exec long after we are gone.
static char *link_plainly(const char *agent, char *const *arguments, GError **error)
{
	g_auto(GStrv) choices = scratch_folders(arguments);
	char **choice = choices;
	while (*choice && (strpbrk(*choice, PRELOAD_SPECIAL) || access(*choice, W_OK) != 0))
		choice++;
	const char *temporary = *choice ?: P_tmpdir;
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, agent, -1);
	g_autofree char *folder =
	        g_strdup_printf("%s/heapslack-%u-%.16s", temporary, geteuid(), digest);
	g_autofree char *link = g_build_filename(folder, AGENT_NAME, NULL);
	if (make_own_folder(folder) && (symlink(agent, link) == 0 || errno == EEXIST))
		return g_steal_pointer(&link);
	fail(error,
	     "LD_PRELOAD cannot hold the path %s, and %s is not ours to put a link in; set TMPDIR "
	     "to a folder of your own",
	     agent, folder);
	return NULL;
}

char *agent_path_find(char *const *arguments, GError **error)
{
	g_autofree char *agent = find_installed(error);
	if (agent && strpbrk(agent, PRELOAD_SPECIAL))
		return link_plainly(agent, arguments, error);
	return g_steal_pointer(&agent);
}

static int print_agent_path(G_GNUC_UNUSED const struct options *options, GError **error)
{
	g_autofree char *agent = agent_path_find(NULL, error);
	if (!agent)
		return EXIT_ERROR;
	puts(agent);
	return EXIT_SUCCESS;
}

const struct command agent_path_command = {
        .name = "agent-path",
        .summary = "Print where libheapslack.so is, for LD_PRELOAD",
        .examples = "  LD_PRELOAD=$(heapslack agent-path) ./shop\n"
                    "  LD_PRELOAD=$(heapslack agent-path) HEAPSLACK_OUTPUT=/var/tmp/%n.%p.slack "
                    "./server\n",
        .run = print_agent_path,
};
