#include "process/proc.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

// Fields of /proc/PID/stat, counted from the one after the name.
#define STAT_STATE 0
#define STAT_CHILDREN_MINOR_FAULTS 8
#define STAT_CHILDREN_MAJOR_FAULTS 10
#define STAT_THREADS 17
#define STAT_START_TICKS 19

#define NS_IN_SECOND UINT64_C(1000000000)

char *proc_read(uint32_t pid, const char *name, gsize *bytes)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
	char *content = NULL;
	return g_file_get_contents(path, &content, bytes, NULL) ? content : NULL;
}

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = {0};
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_IN_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t proc_rss_bytes(uint32_t pid)
{
	g_autofree char *sizes = proc_read(pid, "statm", NULL);
	const char *second = sizes ? strchr(sizes, ' ') : NULL;
	return second ? g_ascii_strtoull(second, NULL, 10) * (uint64_t)getpagesize() : 0;
}

uint64_t proc_memory_limit_bytes(void)
{
	static const char *const paths[] = {"/sys/fs/cgroup/memory.max",
	                                    "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
	uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		g_autofree char *text = NULL;
		if (g_file_get_contents(paths[i], &text, NULL, NULL))
			bytes = MIN(bytes, g_ascii_strtoull(text, NULL, 10) ?: bytes);
	}
	return bytes;
}

bool proc_stat_read(uint32_t pid, struct proc_stat *stat)
{
	g_autofree char *text = proc_read(pid, "stat", NULL);
	char *name_end = text ? g_strrstr(text, ") ") : NULL;
	if (!name_end)
		return false;
	g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", STAT_START_TICKS + 2);
	if (g_strv_length(fields) <= STAT_START_TICKS)
		return false;
	*name_end = 0;
	g_strlcpy(stat->name, strchr(text, '(') + 1, sizeof(stat->name));
	stat->ended = *fields[STAT_STATE] == 'Z' && g_str_equal(fields[STAT_THREADS], "1");
	stat->start_ticks = g_ascii_strtoull(fields[STAT_START_TICKS], NULL, 10);
	uint64_t now_ns = clock_ns(CLOCK_REALTIME);
	stat->start_unix_ns = now_ns - clock_ns(CLOCK_BOOTTIME) +
	                      stat->start_ticks * (NS_IN_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
	stat->children_page_faults =
	        g_ascii_strtoull(fields[STAT_CHILDREN_MINOR_FAULTS], NULL, 10) +
	        g_ascii_strtoull(fields[STAT_CHILDREN_MAJOR_FAULTS], NULL, 10);
	return true;
}

GArray *proc_known_inside_as(uint32_t inner_pid)
{
	GArray *pids = g_array_new(false, false, sizeof(uint32_t));
	g_autofree char *pattern = g_strdup_printf("^NSpid:\\t.*\\t%u$", inner_pid);
	g_autoptr(GRegex) line = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GDir) entries = g_dir_open("/proc", 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		uint32_t pid = (uint32_t)g_ascii_strtoull(name, NULL, 10);
		g_autofree char *status = pid ? proc_read(pid, "status", NULL) : NULL;
		if (status && g_regex_match(line, status, 0, NULL))
			g_array_append_val(pids, pid);
	}
	return pids;
}
