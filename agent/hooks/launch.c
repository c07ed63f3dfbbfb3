// Notes the programs that this one starts. A static or setuid one writes no capture, and would
// otherwise go missing without a word.
#include "agent/hooks/foreign_program.h"
#include "agent/hooks/hook.h"
#include "agent/hooks/lifetime.h"
#include "agent/system/capture.h"
#include "agent/system/capture_file.h"
#include "agent/system/kernel.h"
#include "agent/system/lock.h"

#include <alloca.h>
#include <fcntl.h>
#include <paths.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Threads that race here may lose a name, but not the count.
static struct raw_launch *choose_entry(const char *path, uint32_t attempt)
{
	struct raw_launch *launches = capture.header->launches, *unused = NULL;
	for (size_t index = 0; index < RAW_LAUNCHES; index++) {
		if (!launches[index].pid)
			unused = &launches[index];
		else if (strncmp(launches[index].path, path, sizeof launches->path - 1) == 0)
			return &launches[index];
	}
	// The first few programs keep their entries, as do the last.
	return unused ? unused : &launches[attempt % (RAW_LAUNCHES / 2)];
}

static uint32_t count_attempt(void)
{
	return add_relaxed(&capture.header->launch_attempts, 1);
}

static void count_failure(void)
{
	add_relaxed(&capture.header->launch_failures, 1);
}

// A bad path must fail with EFAULT, as it would without the agent.
static struct raw_launch *note_launch(uint32_t pid, const char *path)
{
	if (!kernel_can_read((uintptr_t)path & -sizeof(uint64_t)))
		path = "";
	struct raw_launch *launch = choose_entry(path, count_attempt());
	memset(launch, 0, sizeof *launch);
	memcpy(launch->path, path, strnlen(path, sizeof launch->path - 1));
	store_release(&launch->pid, pid);
	return launch;
}

static void take_back(struct raw_launch *launch, bool finished)
{
	store_release(&launch->pid, 0);
	count_failure();
	if (finished) {
		LOCKED_SECTION(section);
		capture_file_untrim();
	}
}

#define WITHOUT_AGENT(envp) environment_without_agent(envp, alloca(environment_copy_bytes(envp)))

#define EXEC_HOOK(name, parameters, path, is_foreign, call, foreign_call) \
	EXPORT int name parameters \
	{ \
		hook_next(&name##_hook); \
		bool foreign = is_foreign; \
		bool finished = agent_finish(); \
		struct raw_launch *launch = note_launch(kernel(getpid), path); \
		int result = foreign ? (foreign_call) : (call); \
		take_back(launch, finished); \
		return result; \
	}

HOOK(execve, HOOK_ALWAYS);
HOOK(execvpe, HOOK_ALWAYS);
HOOK(execv, HOOK_ALWAYS);
HOOK(execvp, HOOK_ALWAYS);
HOOK(fexecve, HOOK_ALWAYS);
HOOK(execveat, HOOK_ALWAYS);

EXEC_HOOK(execve, (const char *path, char *const argv[], char *const envp[]), path,
          program_is_foreign(AT_FDCWD, path), NEXT(execve)(path, argv, envp),
          NEXT(execve)(path, argv, WITHOUT_AGENT(envp)))
EXEC_HOOK(execvpe, (const char *path, char *const argv[], char *const envp[]), path,
          program_on_path_is_foreign(path), NEXT(execvpe)(path, argv, envp),
          NEXT(execvpe)(path, argv, WITHOUT_AGENT(envp)))
EXEC_HOOK(execv, (const char *path, char *const argv[]), path, program_is_foreign(AT_FDCWD, path),
          NEXT(execv)(path, argv), NEXT(execve)(path, argv, WITHOUT_AGENT(environ)))
EXEC_HOOK(execvp, (const char *path, char *const argv[]), path, program_on_path_is_foreign(path),
          NEXT(execvp)(path, argv), NEXT(execvpe)(path, argv, WITHOUT_AGENT(environ)))
EXEC_HOOK(fexecve, (int descriptor, char *const argv[], char *const envp[]), "",
          program_is_foreign(descriptor, ""), NEXT(fexecve)(descriptor, argv, envp),
          NEXT(fexecve)(descriptor, argv, WITHOUT_AGENT(envp)))
EXEC_HOOK(execveat,
          (int folder, const char *path, char *const argv[], char *const envp[], int flags), path,
          program_is_foreign(folder, path), NEXT(execveat)(folder, path, argv, envp, flags),
          NEXT(execveat)(folder, path, argv, WITHOUT_AGENT(envp), flags))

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

#define SPAWN_HOOK(name, is_foreign) \
	HOOK(name, HOOK_ALWAYS); \
	EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
	                const posix_spawnattr_t *attributes, char *const argv[], \
	                char *const envp[]) \
	{ \
		pid_t unwanted_pid, *child = pid ? pid : &unwanted_pid; \
		char *const *environment = (is_foreign) ? WITHOUT_AGENT(envp) : envp; \
		int error = NEXT(name)(child, path, actions, attributes, argv, environment); \
		if (error) \
			count_attempt(), count_failure(); \
		else \
			note_launch(*child, path); \
		return error; \
	}

SPAWN_HOOK(posix_spawn, program_is_foreign(AT_FDCWD, path))
SPAWN_HOOK(posix_spawnp, program_on_path_is_foreign(path))

// libc starts the shell without the hooks above, and keeps its pid to itself.
static void note_shell(void)
{
	if (getenv("LD_PRELOAD"))
		count_attempt();
	else
		note_launch(RAW_UNKNOWN_PID, _PATH_BSHELL);
}

HOOK(system, HOOK_ALWAYS);

EXPORT int system(const char *command)
{
	__typeof__(system) *next = NEXT(system);
	note_shell();
	return next(command);
}

HOOK(popen, HOOK_ALWAYS);

EXPORT FILE *popen(const char *command, const char *mode)
{
	FILE *stream = NEXT(popen)(command, mode);
	if (stream)
		note_shell();
	return stream;
}
