#include "agent/hooks/foreign_program.h"

#include "agent/system/kernel.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PRELOAD "LD_PRELOAD="
#define AGENT_NAME "libheapslack.so"
#define DEFAULT_PATH "/bin:/usr/bin"
#define LINE_BYTES 256
#define MAX_INTERPRETERS 4

static bool has_foreign_loader(long descriptor, const Elf64_Ehdr *header)
{
	Elf64_Phdr segment;
	for (size_t index = 0; index < header->e_phnum; index++) {
		if (kernel(pread64, descriptor, &segment, sizeof segment,
		           header->e_phoff + index * sizeof segment) != sizeof segment)
			return false;
		if (segment.p_type != PT_INTERP)
			continue;
		char loader[LINE_BYTES] = {0};
		kernel(pread64, descriptor, loader, sizeof loader - 1, segment.p_offset);
		return strstr(loader, "ld-musl");
	}
	return false;
}

static bool path_is_foreign(int folder, const char *path, int interpreters);

static bool file_is_foreign(long descriptor, int interpreters)
{
	union {
		Elf64_Ehdr elf;
		char line[LINE_BYTES];
	} start = {.line = {0}};
	kernel(pread64, descriptor, &start, sizeof start - 1, 0);
	if (memcmp(start.line, ELFMAG, SELFMAG) == 0)
		return start.elf.e_ident[EI_CLASS] != ELFCLASS64 ||
		       has_foreign_loader(descriptor, &start.elf);
	if (memcmp(start.line, "#!", 2) != 0 || interpreters == MAX_INTERPRETERS)
		return false;
	char *interpreter = start.line + 2 + strspn(start.line + 2, " \t");
	interpreter[strcspn(interpreter, " \t\n")] = 0;
	return path_is_foreign(AT_FDCWD, interpreter, interpreters + 1);
}

// Opening a device or a pipe would have effects.
static bool is_executable(int folder, const char *path)
{
	struct stat status = {0};
	kernel(newfstatat, folder, path, &status, 0);
	return S_ISREG(status.st_mode) && (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
}

static bool path_is_foreign(int folder, const char *path, int interpreters)
{
	if (!is_executable(folder, path) || !kernel_allows(close, 0))
		return false;
	long descriptor = kernel(openat, folder, path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return false;
	bool foreign = file_is_foreign(descriptor, interpreters);
	kernel(close, descriptor);
	return foreign;
}

bool program_is_foreign(int folder, const char *path)
{
	return folder != AT_FDCWD && kernel_can_read((uintptr_t)path & -sizeof(uint64_t)) && !*path
	               ? file_is_foreign(folder, 0)
	               : path_is_foreign(folder, path, 0);
}

bool program_on_path_is_foreign(const char *name)
{
	if (strchr(name, '/'))
		return path_is_foreign(AT_FDCWD, name, 0);
	size_t name_bytes = strlen(name) + 1;
	for (const char *next = getenv("PATH") ?: DEFAULT_PATH;; next++) {
		size_t length = strcspn(next, ":");
		if (length + name_bytes < PATH_MAX) {
			char path[length + 1 + name_bytes];
			char *end = mempcpy(path, next, length);
			memcpy(length ? mempcpy(end, "/", 1) : end, name, name_bytes);
			if (is_executable(AT_FDCWD, path))
				return path_is_foreign(AT_FDCWD, path, 0);
		}
		next += length;
		if (!*next)
			return false;
	}
}

static bool is_preload(const char *variable)
{
	return strncmp(variable, PRELOAD, strlen(PRELOAD)) == 0;
}

size_t environment_copy_bytes(char *const environment[])
{
	size_t bytes = sizeof(char *);
	for (; environment && *environment; environment++)
		bytes += sizeof(char *) + (is_preload(*environment) ? strlen(*environment) + 1 : 0);
	return bytes;
}

// Returns the end of the copy.
static char *copy_other_libraries(char *copy, const char *list)
{
	for (char *start = copy; *list; list += *list != 0) {
		size_t length = strcspn(list, ": ");
		if (length && !memmem(list, length, AGENT_NAME, strlen(AGENT_NAME)))
			copy = mempcpy(copy == start ? copy : mempcpy(copy, ":", 1), list, length);
		list += length;
	}
	*copy = 0;
	return copy;
}

char **environment_without_agent(char *const environment[], void *room)
{
	size_t count = 0;
	while (environment && environment[count])
		count++;
	char **next = room, *text = (char *)(next + count + 1);
	for (size_t index = 0; index < count; index++) {
		if (!is_preload(environment[index])) {
			*next++ = environment[index];
			continue;
		}
		char *list = mempcpy(text, PRELOAD, strlen(PRELOAD));
		char *end = copy_other_libraries(list, environment[index] + strlen(PRELOAD));
		if (end > list)
			*next++ = text;
		text = end + 1;
	}
	*next = NULL;
	return room;
}
