#include "process/live.h"

#include "base/failure.h"
#include "capture/capture.h"
#include "common/proc_status.h"
#include "process/proc.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FIRST_PAUSE_MICROSECONDS 2000
#define LAST_PAUSE_MICROSECONDS 128000

// 0 unless the file is a raw capture.
static uint64_t capture_start_ns(const char *path, uint32_t *flags)
{
	g_autofree struct raw_header *header = g_new(struct raw_header, 1);
	if (!capture_read_raw_header(path, header))
		return 0;
	if (flags)
		*flags = header->flags;
	return header->start_unix_ns;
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

uint32_t live_past_launcher(uint32_t pid)
{
	g_autofree char *name = proc_read(pid, "comm", NULL);
	g_autofree char *list = g_strdup_printf("task/%u/children", pid);
	g_autofree char *children =
	        g_strcmp0(name, "heapslack\n") == 0 ? proc_read(pid, list, NULL) : NULL;
	return children && *children ? (uint32_t)g_ascii_strtoull(children, NULL, 10) : pid;
}

char *capture_of_process(uint32_t pid, GError **error)
{
	pid = live_past_launcher(pid);
	g_autofree char *maps = proc_read(pid, "maps", NULL);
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
	char *newest = NULL;
	uint64_t newest_ns = 0;
	// A forked child maps its ancestors' captures too.
	for (char **line = lines; *line; line++) {
		g_autofree char *path = find_mapped_capture(pid, *line);
		uint64_t start_ns = path ? capture_start_ns(path, NULL) : 0;
		if (path && start_ns >= newest_ns) {
			g_free(newest);
			newest = g_steal_pointer(&path);
			newest_ns = start_ns;
		}
	}
	if (newest)
		return newest;
	fail(error,
	     "process %u has no capture; start it with heapslack run, or read it as it is with "
	     "heapslack snapshot %u",
	     pid, pid);
	return NULL;
}

void live_mark_running(struct profile *profile, uint32_t given_pid)
{
	for (guint i = 0; i < profile->processes->len; i++) {
		struct process *process = profile->processes->pdata[i];
		uint32_t pid = given_pid ? live_past_launcher(given_pid) : process->pid;
		g_autofree char *path = process->end_known ? NULL : capture_of_process(pid, NULL);
		if (!path || capture_start_ns(path, NULL) != process->start_unix_ns)
			continue;
		process->end_known = process->was_running = true;
		g_autofree char *status = proc_read(pid, "status", NULL);
		// The agent looks only when the program allocates.
		uint64_t rss_bytes = status ? proc_status_max_rss_bytes(status) : 0;
		if (rss_bytes > 2 * process->max_rss_bytes)
			process->private_bytes =
			        rss_bytes - MIN(rss_bytes, proc_status_shared_bytes(status));
	}
}

static bool proc_mentions(uint32_t pid, const char *name, const char *text)
{
	gsize bytes = 0;
	g_autofree char *content = proc_read(pid, name, &bytes);
	return content && memmem(content, bytes, text, strlen(text));
}

// Not so if the capture is of an earlier process with that pid.
static bool has_capture_in(const char *folder, uint32_t pid, const struct proc_stat *stat)
{
	g_autofree char *part = g_strdup_printf(".%u.", pid);
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path =
		        strstr(name, part) ? g_build_filename(folder, name, NULL) : NULL;
		uint32_t flags = 0;
		if (path && capture_start_ns(path, &flags) >= stat->start_unix_ns &&
		    !(flags & RAW_EXITED))
			return true;
	}
	return false;
}

// A child that was just forked maps its parent's capture, and one that is just starting has only
// the environment. Servers overwrite theirs, and hide both when they change user.
static GArray *find_users(const char *folder)
{
	GArray *pids = g_array_new(false, false, sizeof(uint32_t));
	// The random end of the name needs no escaping in either file.
	g_autofree char *mark = g_strconcat(strrchr(folder, '.'), "/", NULL);
	struct proc_stat own = {0};
	proc_stat_read((uint32_t)getpid(), &own);
	g_autoptr(GDir) entries = g_dir_open("/proc", 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		uint32_t pid = (uint32_t)g_ascii_strtoull(name, NULL, 10);
		struct proc_stat stat;
		if (!pid || pid == (uint32_t)getpid() || !proc_stat_read(pid, &stat) ||
		    stat.ended || stat.start_ticks < own.start_ticks)
			continue;
		// In the middle of exec both are empty, so the environment is read twice.
		if (proc_mentions(pid, "environ", mark) || proc_mentions(pid, "maps", mark) ||
		    proc_mentions(pid, "environ", mark) || has_capture_in(folder, pid, &stat))
			g_array_append_val(pids, pid);
	}
	return pids;
}

// The end of a pipeline may outlive its shell by a moment, and is no daemon.
GArray *live_users_of(const char *folder)
{
	GArray *pids = find_users(folder);
	for (gulong pause = FIRST_PAUSE_MICROSECONDS; pids->len && pause <= LAST_PAUSE_MICROSECONDS;
	     pause *= 2) {
		g_usleep(pause);
		g_array_unref(pids);
		pids = find_users(folder);
	}
	return pids;
}
