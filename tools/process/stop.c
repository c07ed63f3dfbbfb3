#include "process/stop.h"

#include "base/failure.h"
#include "process/proc.h"
#include "process/registers.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

struct stop {
	pid_t tracer;
	int socket;
	GArray *threads; // struct thread_state
};

// The tracer sends one for each thread, and then one without a thread.
struct message {
	struct thread_state thread;
	int error_number;
};

static bool has_ended(uint32_t pid, const char *id)
{
	g_autofree char *name = g_strdup_printf("task/%s/stat", id);
	g_autofree char *text = proc_read(pid, name, NULL);
	const char *name_end = text ? g_strrstr(text, ") ") : NULL;
	return !name_end || name_end[2] == 'Z' || name_end[2] == 'X';
}

// The stop is looked at and not collected, so a signal that was on its way is still delivered.
static void report_thread(pid_t id, int socket)
{
	siginfo_t event;
	uint64_t registers[MAX_KERNEL_REGISTERS] = {0};
	if (waitid(P_PID, (id_t)id, &event, WSTOPPED | WEXITED | WNOWAIT | __WALL) != 0 ||
	    ptrace(PTRACE_GETREGSET, id, NT_PRSTATUS,
	           &(struct iovec){registers, sizeof(registers)}))
		return;
	struct message message = {thread_from_registers((uint32_t)id, OWN_MACHINE, registers), 0};
	send(socket, &message, sizeof(message), 0);
}

// A thread may start another until it is stopped itself. Returns an errno, or 0.
static int stop_threads(uint32_t pid, int socket)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) fresh = g_array_new(false, false, sizeof(pid_t));
	do {
		g_array_set_size(fresh, 0);
		g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
		if (!folder)
			return ESRCH;
		for (const char *name; (name = g_dir_read_name(folder));) {
			pid_t id = (pid_t)strtol(name, NULL, 10);
			if (!g_hash_table_add(seen, GINT_TO_POINTER(id)))
				continue;
			int cause = ptrace(PTRACE_SEIZE, id, 0, 0) == 0 ? 0 : errno;
			if (cause && !has_ended(pid, name))
				return cause;
			if (!cause && ptrace(PTRACE_INTERRUPT, id, 0, 0) == 0)
				g_array_append_val(fresh, id);
		}
		for (guint i = 0; i < fresh->len; i++)
			report_thread(g_array_index(fresh, pid_t, i), socket);
	} while (fresh->len);
	return 0;
}

static G_NORETURN void trace(uint32_t pid, int socket)
{
	// Out of the terminal's reach: Ctrl-Z must not suspend the one that ends the stop.
	setsid();
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGALRM, SIG_DFL);
	alarm(STOP_SECONDS);
	struct message last = {.error_number = stop_threads(pid, socket)};
	send(socket, &last, sizeof(last), 0);
	if (!last.error_number)
		recv(socket, &last, sizeof(last), 0);
	_exit(EXIT_SUCCESS);
}

static int await_threads(struct stop *stop)
{
	struct message message;
	while (TEMP_FAILURE_RETRY(recv(stop->socket, &message, sizeof(message), 0)) > 0) {
		if (!message.thread.id)
			return message.error_number;
		g_array_append_val(stop->threads, message.thread);
	}
	return ETIMEDOUT;
}

struct stop *stop_begin(uint32_t pid, GError **error)
{
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
		fail(error, "--stop: %s", g_strerror(errno));
		return NULL;
	}
	struct stop *stop = g_new(struct stop, 1);
	*stop = (struct stop){.socket = sockets[0],
	                      .threads = g_array_new(false, false, sizeof(struct thread_state))};
	if ((stop->tracer = fork()) == 0) {
		close(sockets[0]);
		trace(pid, sockets[1]);
	}
	int cause = errno;
	close(sockets[1]);
	if (stop->tracer > 0 && !(cause = await_threads(stop)))
		return stop;
	stop_end(stop);
	fail(error, "process %u cannot be stopped (%s); %sleave out --stop", pid, g_strerror(cause),
	     cause == EPERM ? "detach any debugger, run heapslack as root, or " : "");
	return NULL;
}

void stop_tell_threads(const struct stop *stop, struct memory *memory)
{
	g_array_append_vals(g_array_set_size(memory->threads, 0), stop->threads->data,
	                    stop->threads->len);
}

bool stop_end(struct stop *stop)
{
	// The tracer's end of the socket is open while it lives.
	char byte;
	bool has_lasted = recv(stop->socket, &byte, 1, MSG_DONTWAIT) < 0;
	close(stop->socket);
	if (stop->tracer > 0)
		TEMP_FAILURE_RETRY(waitpid(stop->tracer, NULL, 0));
	g_array_unref(stop->threads);
	g_free(stop);
	return has_lasted;
}
