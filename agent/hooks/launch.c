// Notes the programs that this one starts. A static or setuid one writes no capture, and would
// otherwise go missing without a word.
#include "agent/hooks/hook.h"
#include "agent/hooks/lifetime.h"
#include "agent/system/capture.h"
#include "agent/system/capture_file.h"
#include "agent/system/kernel.h"
#include "agent/system/lock.h"

#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static uint32_t launch_count;

// A bad path must fail with EFAULT, as it would without the agent.
static struct raw_launch *note_launch(uint32_t pid, const char *path)
{
	struct raw_launch *launch =
	        &capture.header->launches[add_relaxed(&launch_count, 1) % RAW_LAUNCHES];
	memset(launch, 0, sizeof *launch);
	if (kernel_can_read((uintptr_t)path & -sizeof(uint64_t)))
		memcpy(launch->path, path, strnlen(path, sizeof launch->path - 1));
	store_release(&launch->pid, pid);
	return launch;
}

// A search along PATH fails many times, and must not push out the launches that worked.
static void take_back(struct raw_launch *launch, bool finished)
{
	store_release(&launch->pid, 0);
	add_relaxed(&launch_count, -1);
	if (finished) {
		LOCKED_SECTION(section);
		capture_file_untrim();
	}
}

#define EXEC_HOOK(name, parameters, arguments, path) \
	HOOK(name, HOOK_ALWAYS); \
	EXPORT int name parameters \
	{ \
		__typeof__(name) *next = NEXT(name); \
		bool finished = agent_finish(); \
		struct raw_launch *launch = note_launch(kernel(getpid), path); \
		int result = next arguments; \
		take_back(launch, finished); \
		return result; \
	}

EXEC_HOOK(execve, (const char *path, char *const argv[], char *const envp[]), (path, argv, envp),
          path)
EXEC_HOOK(execvpe, (const char *path, char *const argv[], char *const envp[]), (path, argv, envp),
          path)
EXEC_HOOK(execv, (const char *path, char *const argv[]), (path, argv), path)
EXEC_HOOK(execvp, (const char *path, char *const argv[]), (path, argv), path)
EXEC_HOOK(fexecve, (int descriptor, char *const argv[], char *const envp[]),
          (descriptor, argv, envp), "")
EXEC_HOOK(execveat,
          (int folder, const char *path, char *const argv[], char *const envp[], int flags),
          (folder, path, argv, envp, flags), path)

// Variable arguments cannot be passed on, so these go by way of the array forms.
static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                     bool with_environment)
{
	size_t count = 0;
	va_list counting;
	va_copy(counting, rest);
	for (const char *argument = first; argument; argument = va_arg(counting, const char *))
		count++;
	va_end(counting);
	char *argv[count + 1];
	argv[0] = (char *)first;
	for (size_t index = 1; index <= count; index++)
		argv[index] = va_arg(rest, char *);
	return exec(path, argv, with_environment ? va_arg(rest, char *const *) : environ);
}

#define EXEC_LIST_HOOK(name, exec, with_environment) \
	EXPORT int name(const char *path, const char *first, ...) \
	{ \
		va_list rest; \
		va_start(rest, first); \
		int result = exec_list(exec, path, first, rest, with_environment); \
		va_end(rest); \
		return result; \
	}

EXEC_LIST_HOOK(execl, execve, false)
EXEC_LIST_HOOK(execle, execve, true)
EXEC_LIST_HOOK(execlp, execvpe, false)

#define SPAWN_HOOK(name) \
	HOOK(name, HOOK_ALWAYS); \
	EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
	                const posix_spawnattr_t *attributes, char *const argv[], \
	                char *const envp[]) \
	{ \
		pid_t unwanted_pid, *child = pid ? pid : &unwanted_pid; \
		int error = NEXT(name)(child, path, actions, attributes, argv, envp); \
		if (!error) \
			note_launch(*child, path); \
		return error; \
	}

SPAWN_HOOK(posix_spawn)
SPAWN_HOOK(posix_spawnp)
