#include "process/unprofiled.h"

#include "base/failure.h"
#include "process/proc.h"
#include "process/registers.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#define MAX_COMMAND_BYTES 2047

static bool check_program(uint32_t pid, GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/exe", pid);
	uint8_t ident[EI_NIDENT] = {0};
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	bool is_narrow =
	        read(descriptor, ident, sizeof(ident)) > 0 && ident[EI_CLASS] == ELFCLASS32;
	close(descriptor);
	return !is_narrow ||
	       fail(error, "process %u is a 32-bit program, which cannot be read", pid);
}

bool unprofiled_describe(struct profile *profile, struct process *process, uint32_t pid,
                         GError **error)
{
	struct proc_stat stat;
	gsize bytes = 0;
	g_autofree char *command = proc_read(pid, "cmdline", &bytes);
	g_autofree char *status = proc_read(pid, "status", NULL);
	if (!command || !status || !proc_stat_read(pid, &stat))
		return memory_fail(pid, ESRCH, error);
	if (stat.ended)
		return fail(error, "process %u has ended", pid);
	// A server may have put a title in place of its arguments. The kernel's name is cut short.
	g_autofree char *program = *command && !strchr(command, ' ') ? g_path_get_basename(command)
	                                                             : g_strdup(stat.name);
	for (gsize i = 0; i < bytes; i++)
		command[i] = command[i] ?: ' ';
	command[MIN(bytes, MAX_COMMAND_BYTES)] = '\0';
	const char *parent = strstr(status, "\nPPid:");
	process->pid = pid;
	process->parent_pid =
	        parent ? (uint32_t)g_ascii_strtoull(parent + strlen("\nPPid:"), NULL, 10) : 0;
	process->machine = OWN_MACHINE;
	process->program = profile_intern(profile, program);
	process->command = profile_intern(profile, g_strchomp(command));
	process->start_unix_ns = stat.start_unix_ns;
	process->duration_ns =
	        MAX((uint64_t)g_get_real_time() * 1000, stat.start_unix_ns) - stat.start_unix_ns;
	return check_program(pid, error);
}

char *unprofiled_other_root(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/ns/mnt", pid);
	g_autofree char *its = g_file_read_link(path, NULL);
	g_autofree char *own = g_file_read_link("/proc/self/ns/mnt", NULL);
	return its && g_strcmp0(its, own) != 0 ? g_strdup_printf("/proc/%u/root", pid) : NULL;
}

uint64_t unprofiled_cpu_ns(uint32_t pid)
{
	clockid_t clock;
	struct timespec time = {0};
	if (clock_getcpuclockid((pid_t)pid, &clock) == 0)
		clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * UINT64_C(1000000000) + (uint64_t)time.tv_nsec;
}

bool unprofiled_has_memory(const struct memory *memory)
{
	for (guint i = 0; i < memory->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(memory->mappings, struct mapping, i);
		if (g_str_equal(mapping->path, "[stack]"))
			return memory_read(memory, mapping->end - 1, &(char){0}, 1);
	}
	return memory->mappings->len;
}
