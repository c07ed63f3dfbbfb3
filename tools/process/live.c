#include "process/live.h"

#include "base/failure.h"
#include "capture/capture.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Fields of /proc/PID/stat, counted from the one after the name.
#define STAT_STATE 0
#define STAT_THREADS 17
#define STAT_START_TICKS 19

static char *read_proc(uint32_t pid, const char *name, gsize *bytes)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
	char *content = NULL;
	return g_file_get_contents(path, &content, bytes, NULL) ? content : NULL;
}

// The process may see the file under another root, or have a mapping of one that was deleted.
static char *find_mapped_capture(uint32_t pid, const char *line)
{
	char range[40];
	char access[5];
	int path_start = 0;
	if (sscanf(line, "%39s %4s %*s %*s %*s %n", range, access, &path_start) != 2 ||
	    access[3] != 's' || line[path_start] != '/')
		return NULL;
	g_autofree char *inside = g_strdup_printf("/proc/%u/root%s", pid, line + path_start);
	g_autofree char *mapped = g_strdup_printf("/proc/%u/map_files/%s", pid, range);
	const char *paths[] = {line + path_start, inside, mapped};
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		if (capture_kind_of(paths[i]) == CAPTURE_RAW)
			return g_strdup(paths[i]);
	return NULL;
}

// The pid of `heapslack run` is the one that a shell's $! gives, and stands for its program.
static uint32_t past_launcher(uint32_t pid)
{
	g_autofree char *name = read_proc(pid, "comm", NULL);
	g_autofree char *list = g_strdup_printf("task/%u/children", pid);
	g_autofree char *children =
	        g_strcmp0(name, "heapslack\n") == 0 ? read_proc(pid, list, NULL) : NULL;
	return children && *children ? (uint32_t)g_ascii_strtoull(children, NULL, 10) : pid;
}

char *capture_of_process(uint32_t pid, GError **error)
{
	pid = past_launcher(pid);
	g_autofree char *maps = read_proc(pid, "maps", NULL);
	if (!maps) {
		bool missing =
		        !pid || pid > INT32_MAX || (kill((pid_t)pid, 0) != 0 && errno == ESRCH);
		fail(error, "process %u: %s", pid,
		     missing ? "there is no such process; give a running one, or a capture file"
		             : "its memory map cannot be read; run heapslack as its user or as "
		               "root");
		return NULL;
	}
	g_auto(GStrv) lines = g_strsplit(maps, "\n", -1);
	for (char **line = lines; *line; line++) {
		char *path = find_mapped_capture(pid, *line);
		if (path)
			return path;
	}
	fail(error,
	     "process %u has no capture; start it with heapslack run, or with "
	     "LD_PRELOAD=$(heapslack agent-path)",
	     pid);
	return NULL;
}

// When a running process started; 0 if it has ended.
static uint64_t start_ticks(uint32_t pid)
{
	g_autofree char *status = read_proc(pid, "stat", NULL);
	const char *name_end = status ? g_strrstr(status, ") ") : NULL;
	if (!name_end)
		return 0;
	g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", STAT_START_TICKS + 2);
	if (g_strv_length(fields) <= STAT_START_TICKS ||
	    (*fields[STAT_STATE] == 'Z' && g_str_equal(fields[STAT_THREADS], "1")))
		return 0;
	return g_ascii_strtoull(fields[STAT_START_TICKS], NULL, 10) + 1;
}

static bool proc_mentions(uint32_t pid, const char *name, const char *text)
{
	gsize bytes = 0;
	g_autofree char *content = read_proc(pid, name, &bytes);
	return content && memmem(content, bytes, text, strlen(text));
}

static bool has_capture_in(const char *folder, uint32_t pid)
{
	g_autofree char *part = g_strdup_printf(".%u.", pid);
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));)
		if (strstr(name, part))
			return true;
	return false;
}

// A child that was just forked maps its parent's capture, and one that is just starting has only
// the environment. Servers overwrite theirs, and hide both when they change user.
GArray *live_users_of(const char *folder)
{
	GArray *pids = g_array_new(false, false, sizeof(uint32_t));
	// The random end of the name needs no escaping in either file.
	g_autofree char *mark = g_strconcat(strrchr(folder, '.'), "/", NULL);
	uint64_t own_start = start_ticks((uint32_t)getpid());
	g_autoptr(GDir) entries = g_dir_open("/proc", 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		uint32_t pid = (uint32_t)g_ascii_strtoull(name, NULL, 10);
		if (!pid || pid == (uint32_t)getpid() || start_ticks(pid) < own_start)
			continue;
		if (proc_mentions(pid, "environ", mark) || proc_mentions(pid, "maps", mark) ||
		    proc_mentions(pid, "environ", mark) || has_capture_in(folder, pid))
			g_array_append_val(pids, pid);
	}
	return pids;
}
