// Scenarios take the way to install a seccomp filter, its action, and the calls that it allows.
#include "paths.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>

#define MAX_CALLS 64

struct policy {
	uint32_t action;
	int calls[MAX_CALLS];
	size_t count;
};

static struct policy read_policy(const char *action, char *names)
{
	struct policy policy = {.action = strcmp(action, "kill") == 0   ? SECCOMP_RET_KILL_PROCESS
	                                  : strcmp(action, "trap") == 0 ? SECCOMP_RET_TRAP
	                                                                : SECCOMP_RET_ERRNO};
	for (char *name; (name = strsep(&names, " "));)
		if (seccomp_syscall_resolve_name(name) >= 0)
			policy.calls[policy.count++] = seccomp_syscall_resolve_name(name);
	return policy;
}

static void install_with_library(const struct policy *policy)
{
	scmp_filter_ctx filter = seccomp_init(policy->action);
	seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
	seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
	for (size_t index = 0; index < policy->count; index++)
		seccomp_rule_add(filter, SCMP_ACT_ALLOW, policy->calls[index], 0);
	REQUIRE(seccomp_load(filter) == 0);
}

#ifdef BY_INSTRUCTION
static long system_call(long number, long a, long b, long c)
{
#ifdef __x86_64__
	register long d __asm__("r10") = 0, e __asm__("r8") = 0;
	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(a), "S"(b), "d"(c), "r"(d), "r"(e)
	                 : "rcx", "r11", "memory");
	return number;
#else
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = 0, x4 __asm__("x4") = 0;
	__asm__ volatile("svc 0"
	                 : "+r"(x0)
	                 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4)
	                 : "memory");
	return x0;
#endif
}
#else
#define system_call(number, a, b, c) syscall(number, a, b, c, 0, 0)
#endif

static void install(char **arguments)
{
	const char *way = arguments[0];
	struct policy policy = read_policy(arguments[1], arguments[2]);
	if (strcmp(way, "library") == 0) {
		install_with_library(&policy);
		return;
	}
	struct sock_filter steps[2 * MAX_CALLS + 2] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)},
	                                         *next = steps + 1;
	for (size_t index = 0; index < policy.count; index++) {
		*next++ =
		        (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, policy.calls[index], 0, 1);
		*next++ = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
	}
	*next++ = (struct sock_filter)BPF_STMT(BPF_RET, policy.action);
	struct sock_fprog program = {next - steps, steps};
	REQUIRE(system_call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0) == 0);
	if (strcmp(way, "prctl") == 0)
		REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
	else
		REQUIRE(system_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
		                    strcmp(way, "all_threads") == 0, (long)&program) == 0);
}

static void *work(void *unused)
{
	leak_along_paths(5000);
	free(counted(10000000));
	return unused;
}

SCENARIO(alone)
{
	install(arguments);
	work(NULL);
	REQUIRE(write(STDOUT_FILENO, "done\n", 5) == 5);
}

static void *install_and_work(void *arguments)
{
	install(arguments);
	return work(NULL);
}

SCENARIO(in_a_thread)
{
	pthread_join(start_thread(install_and_work, arguments), NULL);
}

static pthread_barrier_t started;

static void *work_and_wait(void *unused)
{
	free(malloc(1));
	pthread_barrier_wait(&started);
	work(unused);
	pthread_barrier_wait(&started);
	// Never passed: ending a thread takes calls that the filter forbids.
	pthread_barrier_wait(&started);
	return unused;
}

SCENARIO(among_threads)
{
	pthread_barrier_init(&started, NULL, 4);
	for (int thread = 0; thread < 3; thread++)
		start_thread(work_and_wait, NULL);
	pthread_barrier_wait(&started);
	install(arguments);
	pthread_barrier_wait(&started);
}

SCENARIO(forks)
{
	install(arguments);
	pid_t child = fork();
	work(NULL);
	REQUIRE(!child || wait_for(child) == 0);
}

SCENARIO(executes)
{
	install(arguments);
	execl("/proc/self/exe", "sandboxed", "only_works", NULL);
	REQUIRE(!"executed");
}

SCENARIO(only_works)
{
	work(NULL);
}

// Forbids only some uses of the agent's calls, among them the one that would unblock signals.
SCENARIO(by_arguments)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	const uint32_t kill = SCMP_ACT_KILL_PROCESS;
	seccomp_rule_add(filter, kill, SCMP_SYS(rt_sigprocmask), 1,
	                 SCMP_A0(SCMP_CMP_EQ, SIG_SETMASK));
	seccomp_rule_add(filter, kill, SCMP_SYS(madvise), 1, SCMP_A2(SCMP_CMP_GT, MADV_DONTNEED));
	seccomp_rule_add(filter, kill, SCMP_SYS(openat), 1,
	                 SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE, O_RDWR));
	REQUIRE(seccomp_load(filter) == 0);
	work(NULL);
	sigset_t mask;
	sigemptyset(&mask);
	REQUIRE(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigisemptyset(&mask));
}

static void allocate_in_handler(int number)
{
	(void)number;
	free(malloc(700));
}

// The handler takes its block from glibc's cache, which the program leaves alone.
SCENARIO(interrupted)
{
	free(malloc(700));
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = allocate_in_handler}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
	install(arguments);
	leak_along_paths(60000);
}

SCENARIO(strict)
{
	churn(1);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
	leak_along_paths(1000);
	syscall(SYS_exit, 0);
}

// The kernel rejects each of these.
SCENARIO(rejected)
{
	struct sock_filter kill = BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS);
	REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, -1, &(struct sock_fprog){1, &kill}) <
	        0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 8192) < 0 && errno == EFAULT);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, NULL}) < 0);
	work(NULL);
}

SCENARIO_MAIN
