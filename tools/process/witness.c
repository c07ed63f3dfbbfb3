#include "process/witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void testify(int channel, struct orphan_handler on_orphaned)
{
	// Whoever signals heapslack by name must not hit the witness as well.
	prctl(PR_SET_NAME, "signal-witness");
	memset(program_invocation_name, ' ', strlen(program_invocation_name));
	sigset_t signals;
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	int signal_number;
	while (read(channel, &signal_number, sizeof(signal_number)) > 0) {
		sigemptyset(&signals);
		sigaddset(&signals, signal_number);
		bool seen = sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0;
		send(channel, &seen, sizeof(seen), MSG_NOSIGNAL);
	}
	on_orphaned.call(on_orphaned.context);
	_exit(0);
}

struct witness witness_start(struct orphan_handler on_orphaned)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return (struct witness){-1, -1};
	pid_t pid = fork();
	if (pid == 0) {
		close(ends[0]);
		testify(ends[1], on_orphaned);
	}
	close(ends[1]);
	return (struct witness){pid, ends[0]};
}

// Linux signals a group's newest member first, so the witness has it before its parent can ask.
bool witness_saw(struct witness witness, int signal_number)
{
	bool seen = false;
	return witness.pid > 0 && kill(witness.pid, SIGCONT) == 0 &&
	       send(witness.channel, &signal_number, sizeof(signal_number), MSG_NOSIGNAL) > 0 &&
	       read(witness.channel, &seen, sizeof(seen)) > 0 && seen;
}

void witness_stop(struct witness witness)
{
	if (witness.pid > 0 && kill(witness.pid, SIGKILL) == 0)
		waitpid(witness.pid, NULL, 0);
	if (witness.channel >= 0)
		close(witness.channel);
}
