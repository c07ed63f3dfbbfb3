// The summary is the soft RLIMIT_LOCKS, which Linux has ignored since 2.4.25. Unlike a variable,
// it survives system() and a cleared environment, and glibc's own start reads a limit too.
#include "agent/system/sandbox_heritage.h"

#include "agent/system/compiler.h"
#include "agent/system/kernel.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#define SUMMARY_BITS 48
#define SUMMARY_MARK UINT64_C(0x6873)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define POINTER 0x10000 // or a size
#define DESCRIPTOR 3
#define MALLOC_ROWS 9

// The agent's calls, with typical arguments. Under a summary, a call that has no row is refused,
// and one that has several needs them all. Those of malloc come first.
static const struct {
	long number;
	long arguments[6];
} calls[] = {
        {SYS_mmap, {0, POINTER, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1}},
        {SYS_munmap, {POINTER, POINTER}},
        {SYS_mremap, {POINTER, POINTER, POINTER, MREMAP_MAYMOVE}},
        {SYS_mprotect, {POINTER, POINTER, READ_WRITE}},
        {SYS_futex, {POINTER, FUTEX_WAIT_PRIVATE}},
        {SYS_futex, {POINTER, FUTEX_WAKE_OP_PRIVATE}},
        {SYS_madvise, {POINTER, POINTER, MADV_DONTNEED}},
        {SYS_madvise, {POINTER, POINTER, MADV_NOHUGEPAGE}},
        {SYS_madvise, {POINTER, POINTER, MADV_POPULATE_WRITE}},
        {SYS_mmap, {0, POINTER, READ_WRITE, MAP_SHARED, DESCRIPTOR}},
        {SYS_rt_sigprocmask, {SIG_BLOCK, POINTER, POINTER, sizeof(uint64_t)}},
        {SYS_rt_sigprocmask, {-1, POINTER, 0, sizeof(uint64_t)}},
        {SYS_openat, {AT_FDCWD, POINTER, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600}},
        {SYS_read, {DESCRIPTOR, POINTER, POINTER}},
        {SYS_fstat, {DESCRIPTOR, POINTER}},
        {SYS_pread64, {DESCRIPTOR, POINTER, POINTER}},
        {SYS_newfstatat, {AT_FDCWD, POINTER, POINTER}},
        {SYS_ftruncate, {DESCRIPTOR, POINTER}},
        {SYS_close, {DESCRIPTOR}},
        {SYS_unlinkat, {AT_FDCWD, POINTER}},
        {SYS_readlinkat, {AT_FDCWD, POINTER, POINTER, POINTER}},
        {SYS_getcwd, {POINTER, POINTER}},
        {SYS_getpid, {0}},
        {SYS_geteuid, {0}},
        {SYS_gettid, {0}},
        {SYS_getppid, {0}},
        {SYS_prlimit64, {0, RLIMIT_AS, 0, POINTER}},
        {SYS_prlimit64, {0, RLIMIT_LOCKS, POINTER, 0}},
        {SYS_clock_gettime, {CLOCK_MONOTONIC, POINTER}},
        {SYS_getrusage, {RUSAGE_SELF, POINTER}},
        {SYS_mincore, {POINTER, POINTER, POINTER}},
        {SYS_sysinfo, {POINTER}},
        {SYS_sched_yield, {0}},
        {SYS_mlockall, {MCL_CURRENT | MCL_ONFAULT}},
        {SYS_mlock2, {POINTER, POINTER}},
        {SYS_munlock, {POINTER, POINTER}},
};

_Static_assert(COUNT_OF(calls) <= SUMMARY_BITS, "each row has a bit");

struct summary_filter {
	struct sandbox_filter filter;
	struct sock_filter program[2 * COUNT_OF(calls) + 2];
};

static struct sock_filter *decide(struct sock_filter *next, uint64_t rows, uint32_t action)
{
	for (size_t row = 0; row < COUNT_OF(calls); row++) {
		if (!(rows >> row & 1))
			continue;
		*next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, calls[row].number, 0, 1);
		*next++ = (struct sock_filter)BPF_STMT(BPF_RET, action);
	}
	return next;
}

static struct sandbox_filter *make_filter(struct summary_filter *summary, uint64_t allowed,
                                          uint64_t refused)
{
	struct sock_filter *next = summary->program;
	*next++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, nr));
	next = decide(decide(next, refused, SECCOMP_RET_KILL), allowed, SECCOMP_RET_ALLOW);
	*next++ = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_KILL);
	summary->filter.program = summary->program;
	summary->filter.length = next - summary->program;
	return &summary->filter;
}

void sandbox_inherit(void)
{
	static struct summary_filter inherited;
	uint64_t summary = kernel_limit(RLIMIT_LOCKS);
	if (summary >> SUMMARY_BITS == SUMMARY_MARK)
		sandbox_add(make_filter(&inherited, summary, ~summary));
}

static bool will_allow(const struct sandbox_filter *coming, long number, const long *with)
{
	return sandbox_allows(number, with[0], with[1], with[2], with[3], with[4], with[5]) &&
	       (!coming || sandbox_filter_allows(coming, number, with));
}

static void leave_summary(const struct sandbox_filter *coming)
{
	uint64_t summary = SUMMARY_MARK << SUMMARY_BITS;
	for (size_t row = 0; row < COUNT_OF(calls); row++)
		summary |= (uint64_t)will_allow(coming, calls[row].number, calls[row].arguments)
		           << row;
	struct rlimit limit = {0};
	if (kernel(prlimit64, 0, RLIMIT_LOCKS, NULL, &limit) < 0)
		return;
	limit.rlim_cur = summary;
	kernel(prlimit64, 0, RLIMIT_LOCKS, &limit, NULL);
}

void sandbox_bequeath(const struct sandbox_filter *coming)
{
	// Most filters forbid exec, and their programs keep the limit as it was.
	const long pointers[6] = {POINTER, POINTER, POINTER};
	if (!coming || sandbox_filter_allows(coming, SYS_execve, pointers) ||
	    sandbox_filter_allows(coming, SYS_execveat, pointers))
		leave_summary(coming);
}

void sandbox_assume_narrow(void)
{
	static struct summary_filter assumed;
	static bool is_assumed;
	if (!swap_if_equal(&is_assumed, false, true))
		return;
	struct sandbox_filter *filter = make_filter(&assumed, (1 << MALLOC_ROWS) - 1, 0);
	leave_summary(filter);
	sandbox_add(filter);
}
