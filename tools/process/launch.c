#include "process/launch.h"

#include "base/failure.h"
#include "process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNAL_STATUS_BASE 128

static const int awaited_signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                      SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};

// What the program inherits.
struct signal_state {
	sigset_t mask;
	struct sigaction on_child;
};

static void restore_signals(const struct signal_state *state)
{
	sigaction(SIGCHLD, &state->on_child, NULL);
	sigprocmask(SIG_SETMASK, &state->mask, NULL);
}

// Returns 0, or the errno of the failure.
static int start(char **arguments, char **environment, const struct signal_state *state, pid_t *pid)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return errno;
	*pid = fork();
	if (*pid == 0) {
		restore_signals(state);
		execvpe(arguments[0], arguments, environment);
		_exit(write(ends[1], &errno, sizeof(errno)) < 0);
	}
	int cause = *pid < 0 ? errno : 0;
	close(ends[1]);
	if (read(ends[0], &cause, sizeof(cause)) > 0)
		waitpid(*pid, NULL, 0);
	close(ends[0]);
	return cause;
}

// A signal for the whole group, as from the terminal, has reached the program unless it left.
static bool program_has_it_too(const siginfo_t *info, pid_t pid, struct witness witness)
{
	return (witness_saw(witness, info->si_signo) && getpgid(pid) == getpgrp()) ||
	       info->si_pid == pid;
}

static bool has_ended(pid_t pid)
{
	siginfo_t info = {0};
	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static void reap(struct launched *launched)
{
	struct proc_stat last = {0};
	proc_stat_read((uint32_t)launched->pid, &last);
	g_strlcpy(launched->last_name, last.name, sizeof(launched->last_name));
	launched->children_page_faults = last.children_page_faults;
	int status = 0;
	struct rusage usage = {0};
	wait4(launched->pid, &status, 0, &usage);
	launched->max_rss_bytes = (uint64_t)usage.ru_maxrss << 10;
	launched->signal = WIFSIGNALED(status) ? (uint32_t)WTERMSIG(status) : 0;
	launched->status =
	        WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static void await(struct launched *launched, struct launch_handlers handlers,
                  const sigset_t *awaited)
{
	pid_t pid = launched->pid;
	while (!has_ended(pid)) {
		siginfo_t info;
		int signal = sigwaitinfo(awaited, &info);
		if (signal <= 0 || signal == SIGCHLD ||
		    program_has_it_too(&info, pid, launched->witness))
			continue;
		if (signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM)
			handlers.on_ending(handlers.context);
		kill(pid, signal);
	}
	reap(launched);
	// The signal that ended the program must not end the report too.
	while (sigtimedwait(awaited, NULL, &(struct timespec){0}) > 0)
		continue;
}

static bool fail_to_start(const char *program, int cause, GError **error)
{
	const char *remedy = "";
	if (cause == ENOENT && !strchr(program, '/'))
		remedy = access(program, X_OK) == 0 ? "; it is not in PATH, so put ./ before it"
		                                    : "; it is not in PATH";
	else if (cause == ENOENT && access(program, F_OK) == 0)
		remedy = "; its interpreter or dynamic loader is missing";
	else if (cause == EACCES)
		remedy = "; it must be an executable file";
	return fail(error, "cannot start %s: %s%s", program, g_strerror(cause), remedy);
}

bool launch(char **arguments, char **environment, struct launch_handlers handlers,
            struct launched *launched, GError **error)
{
	sigset_t awaited;
	sigemptyset(&awaited);
	for (size_t i = 0; i < G_N_ELEMENTS(awaited_signals); i++)
		sigaddset(&awaited, awaited_signals[i]);
	struct signal_state state;
	sigprocmask(SIG_BLOCK, &awaited, &state.mask);
	// Were SIGCHLD ignored, the program's status would be thrown away.
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &state.on_child);
	*launched = (struct launched){.program = arguments[0], .parent_pid = getpid()};
	int cause = start(arguments, environment, &state, &launched->pid);
	if (!cause) {
		launched->witness = witness_start(
		        (struct orphan_handler){handlers.on_killed, handlers.context});
		handlers.on_started(handlers.context);
		await(launched, handlers, &awaited);
	}
	restore_signals(&state);
	return !cause || fail_to_start(arguments[0], cause, error);
}
