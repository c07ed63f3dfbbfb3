// The files of /proc/PID.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// NULL if it cannot be read. bytes may be NULL.
char *proc_read(uint32_t pid, const char *name, gsize *bytes);

// 0 if it has gone.
uint64_t proc_rss_bytes(uint32_t pid);

// What the machine has, or this process's container.
uint64_t proc_memory_limit_bytes(void);

struct proc_stat {
	char name[16];
	bool ended;
	uint64_t start_unix_ns; // up to a clock tick early
	uint64_t start_ticks;
	uint64_t children_page_faults;
};

bool proc_stat_read(uint32_t pid, struct proc_stat *stat);

// The pids (uint32_t) of the processes that have that pid in a pid namespace of their own.
GArray *proc_known_inside_as(uint32_t inner_pid);
