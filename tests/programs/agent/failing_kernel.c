// Linked into a copy of the agent. Fails one of the agent's mappings or file growths: number
// FAIL_AT, from 1, or with FAIL_ONWARDS=1 all from there. It creates the file "failed" if that
// number was reached.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int error_for(long number, const long *arguments)
{
	static long reservations;
	if (number == SYS_mmap || number == SYS_mremap || number == SYS_mprotect)
		return ENOMEM;
	if (number == SYS_openat || number == SYS_ftruncate)
		return ENOSPC;
	// The probe that reserves a page of the file. There are many; the first and a few others
	// will do.
	if (number == SYS_rt_sigprocmask && arguments[0] == SIG_BLOCK && !arguments[1])
		return ++reservations < 14 || reservations % 37 == 0 ? EFAULT : 0;
	return 0;
}

long __real_kernel_call(long number, long a, long b, long c, long d, long e, long f);

long __wrap_kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
	static long calls;
	int error = error_for(number, (long[]){a, b});
	long fail_at = atol(getenv("FAIL_AT") ?: "0");
	bool onwards = atoi(getenv("FAIL_ONWARDS") ?: "0");
	calls += error != 0;
	if (!error || calls < fail_at || (calls > fail_at && !onwards))
		return __real_kernel_call(number, a, b, c, d, e, f);
	close(creat("failed", 0600));
	return -error;
}
