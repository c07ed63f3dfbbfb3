// Notes how children ended. One that a signal kills cannot say so itself.
#include "agent/hooks/hook.h"
#include "agent/system/capture.h"

#include <sys/wait.h>

static void note_end(pid_t pid, bool killed, int signal_number)
{
	static uint32_t counts[2];
	struct raw_child_end *ends =
	        killed ? capture.header->killed_children : capture.header->exited_children;
	ends[add_relaxed(&counts[killed], 1) % RAW_CHILD_ENDS] =
	        (struct raw_child_end){pid, killed ? signal_number : 0};
}

#define WAIT_HOOK(name, parameters, arguments) \
	HOOK(name, HOOK_ALWAYS); \
	EXPORT pid_t name parameters \
	{ \
		int unwanted_status; \
		status = status ? status : &unwanted_status; \
		pid_t child = NEXT(name) arguments; \
		if (child > 0 && (WIFSIGNALED(*status) || WIFEXITED(*status))) \
			note_end(child, WIFSIGNALED(*status), WTERMSIG(*status)); \
		return child; \
	}

WAIT_HOOK(wait, (int *status), (status))
WAIT_HOOK(waitpid, (pid_t pid, int *status, int options), (pid, status, options))
WAIT_HOOK(wait3, (int *status, int options, struct rusage *usage), (status, options, usage))
WAIT_HOOK(wait4, (pid_t pid, int *status, int options, struct rusage *usage),
          (pid, status, options, usage))

HOOK(waitid, HOOK_ALWAYS);

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
	int result = NEXT(waitid)(type, id, info, options);
	if (result == 0 && info && info->si_pid &&
	    (info->si_code == CLD_EXITED || info->si_code == CLD_KILLED ||
	     info->si_code == CLD_DUMPED))
		note_end(info->si_pid, info->si_code != CLD_EXITED, info->si_status);
	return result;
}
