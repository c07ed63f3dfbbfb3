#include "process/memory.h"

#include "base/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGEMAP_PRESENT (UINT64_C(1) << 63)
#define PAGEMAP_SWAPPED (UINT64_C(1) << 62)
#define PAGEMAP_EXCLUSIVE (UINT64_C(1) << 56)
#define PAGEMAP_GUARD (UINT64_C(1) << 58) // as below the stacks of glibc 2.42; it cannot be read
#define PAGEMAP_BATCH 512

struct process_memory {
	struct memory memory;
	pid_t pid;
	int pagemap;
	const gint *paused_pid; // or NULL
};

size_t memory_peek(uint32_t pid, uint64_t address, void *buffer, size_t bytes)
{
	ssize_t count = process_vm_readv((pid_t)pid, &(struct iovec){buffer, bytes}, 1,
	                                 &(struct iovec){(void *)address, bytes}, 1, 0);
	return (size_t)MAX(count, 0);
}

static size_t read_process(const struct memory *memory, uint64_t address, void *buffer,
                           size_t bytes)
{
	struct process_memory *process = (void *)memory;
	bool gives_way =
	        process->paused_pid && g_atomic_int_get(process->paused_pid) == process->pid;
	size_t count = gives_way ? 0 : memory_peek((uint32_t)process->pid, address, buffer, bytes);
	if (gives_way || (bytes && !count && errno == ESRCH))
		g_atomic_int_set(&process->memory.is_lost, true);
	return count;
}

void memory_give_way(struct memory *memory, const gint *paused_pid)
{
	((struct process_memory *)memory)->paused_pid = paused_pid;
}

static enum page_state state_of(const struct memory *memory, uint64_t address, uint64_t entry)
{
	if (!(entry & PAGEMAP_PRESENT))
		return entry & PAGEMAP_SWAPPED && !(entry & PAGEMAP_GUARD) ? PAGE_SWAPPED
		                                                           : PAGE_ABSENT;
	const struct mapping *mapping =
	        entry & PAGEMAP_EXCLUSIVE ? NULL : mappings_find(memory->mappings, address);
	return mapping && mapping->is_measured && !mapping->shares_pages &&
	                       !mapping_is_file(mapping)
	               ? PAGE_ZERO
	               : PAGE_RESIDENT;
}

static void find_process_pages(const struct memory *memory, uint64_t address, size_t pages,
                               uint8_t *states)
{
	const struct process_memory *process = (const void *)memory;
	uint64_t entries[PAGEMAP_BATCH];
	for (size_t done = 0; done < pages; done += PAGEMAP_BATCH) {
		size_t count = MIN(pages - done, PAGEMAP_BATCH);
		off_t offset = (off_t)((address / memory->page_bytes + done) * sizeof(*entries));
		ssize_t bytes = pread(process->pagemap, entries, count * sizeof(*entries), offset);
		// A page that the kernel says nothing of is left to the read, which then fails.
		for (size_t i = 0; i < count; i++)
			states[done + i] =
			        (ssize_t)(i * sizeof(*entries)) >= bytes
			                ? PAGE_RESIDENT
			                : state_of(memory,
			                           address + (done + i) * memory->page_bytes,
			                           entries[i]);
	}
}

static void close_process(struct memory *memory)
{
	close(((struct process_memory *)memory)->pagemap);
}

static void read_mapping_field(struct mapping *mapping, const char *line)
{
	if (g_str_has_prefix(line, "Rss:")) {
		mapping->is_measured = true;
		mapping->resident_bytes = strtoull(line + strlen("Rss:"), NULL, 10) * 1024;
	} else if (g_str_has_prefix(line, "Shared_")) {
		mapping->shares_pages |= strpbrk(line, "123456789") != NULL;
	} else if (g_str_has_prefix(line, "Swap:")) {
		mapping->has_swapped = strpbrk(line, "123456789") != NULL;
	} else if (g_str_has_prefix(line, "VmFlags:")) {
		mapping->unreserved = strstr(line, " nr") != NULL;
	}
}

static void read_mappings(GArray *mappings, pid_t pid, bool measures)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, measures ? "smaps" : "maps");
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return;
	uint64_t previous_end = 0;
	struct mapping *last = NULL;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (g_ascii_isupper(*line)) {
			if (last)
				read_mapping_field(last, line);
			continue;
		}
		last = NULL;
		struct mapping mapping = {.start = strtoull(line, &line, 16)};
		char access[5];
		int offset_at = 0, path_at = 0;
		if (*line != '-')
			continue;
		mapping.end = strtoull(line + 1, &line, 16);
		if (sscanf(line, "%4s %n%*s %*s %*s %n", access, &offset_at, &path_at) != 1 ||
		    !path_at || mapping.start < previous_end)
			continue;
		mapping.file_offset = strtoull(line + offset_at, NULL, 16);
		mapping.path = g_intern_string(line + path_at);
		mapping.readable = access[0] == 'r';
		mapping.writable = access[1] == 'w';
		mapping.shared = access[3] == 's';
		previous_end = mapping.end;
		g_array_append_val(mappings, mapping);
		last = &g_array_index(mappings, struct mapping, mappings->len - 1);
	}
}

// The kernel lists a waiting thread's system call, its arguments, the stack pointer and the PC.
static struct thread_state read_thread(pid_t pid, const char *id)
{
	struct thread_state thread = {.id = (uint32_t)strtoul(id, NULL, 10)};
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%s/syscall", pid, id);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return thread;
	int count = 0;
	for (char *next = strchr(text, ' '); next && *next == ' ' && count < THREAD_REGISTERS;)
		thread.registers[count++] = strtoull(next, &next, 16);
	thread.stack_pointer = count >= 2 ? thread.registers[count - 2] : 0;
	return thread;
}

static void read_threads(GArray *threads, pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	for (const char *id; folder && (id = g_dir_read_name(folder));) {
		struct thread_state thread = read_thread(pid, id);
		g_array_append_val(threads, thread);
	}
}

bool memory_fail(uint32_t pid, int cause, GError **error)
{
	if (cause == ENOENT || cause == ESRCH)
		return fail(error, "there is no process %" PRIu32, pid);
	return fail(error,
	            "the memory of process %" PRIu32
	            " may not be read (%s); run heapslack as root, "
	            "or with CAP_SYS_PTRACE in a container",
	            pid, g_strerror(cause));
}

struct memory *memory_open(uint32_t pid, GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/%" PRIu32 "/pagemap", pid);
	int pagemap = open(path, O_RDONLY | O_CLOEXEC);
	if (pagemap < 0) {
		memory_fail(pid, errno, error);
		return NULL;
	}
	struct process_memory process = {
	        {read_process, find_process_pages, close_process, (uint64_t)getpagesize(),
	         g_array_new(false, false, sizeof(struct mapping)),
	         .threads = g_array_new(false, false, sizeof(struct thread_state))},
	        (pid_t)pid,
	        .pagemap = pagemap};
	g_autoptr(Memory) memory = g_memdup2(&process, sizeof(process));
	// Only permission is checked before the address is.
	char byte;
	if (!read_process(memory, 0, &byte, 1) && errno != EFAULT) {
		memory_fail(pid, errno, error);
		return NULL;
	}
	return g_steal_pointer(&memory);
}

void memory_list_mappings(struct memory *memory, bool measures)
{
	pid_t pid = ((const struct process_memory *)memory)->pid;
	read_mappings(memory->mappings, pid, measures);
	read_threads(memory->threads, pid);
}

struct memory *memory_of_process(uint32_t pid, GError **error)
{
	struct memory *memory = memory_open(pid, error);
	if (memory)
		memory_list_mappings(memory, true);
	return memory;
}

void memory_free(struct memory *memory)
{
	memory->close(memory);
	g_array_unref(memory->mappings);
	g_array_unref(memory->threads);
	g_free(memory);
}

bool memory_read_resident(const struct memory *memory, uint64_t address, void *buffer, size_t bytes)
{
	uint8_t state;
	memory->find_pages(memory, address & -memory->page_bytes, 1, &state);
	return state == PAGE_RESIDENT && memory_read(memory, address, buffer, bytes);
}

bool mapping_is_anonymous(const struct mapping *mapping)
{
	static const char *const prefixes[] = {"[anon", "/dev/zero", "/memfd:", "/SYSV"};
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(mapping->path, prefixes[i]))
			return true;
	return !*mapping->path;
}

static int compare_to_mapping(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct mapping *mapping = item;
	return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *mappings_find(const GArray *mappings, uint64_t address)
{
	return mappings->len ? bsearch(&address, mappings->data, mappings->len,
	                               sizeof(struct mapping), compare_to_mapping)
	                     : NULL;
}

const struct mapping *mappings_data_file(const GArray *mappings, const struct mapping *mapping)
{
	if (mapping_is_file(mapping))
		return mapping->shared ? NULL : mapping;
	const struct mapping *previous = mappings_find(mappings, mapping->start - 1);
	return previous && !*mapping->path && mapping_is_file(previous) && previous->writable &&
	                       !previous->shared
	               ? previous
	               : NULL;
}
