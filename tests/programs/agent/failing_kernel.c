// A preload that fails one of the agent's mappings or file growths: number FAIL_AT, from 1, or with
// FAIL_ONWARDS=1 all from there. It creates the file "failed" if that number was reached.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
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
	// The probe that reserves a page of the file. There are many; the first and a few others will do.
	if (number == SYS_rt_sigprocmask && arguments[0] == SIG_BLOCK && !arguments[1])
		return ++reservations < 14 || reservations % 37 == 0 ? EFAULT : 0;
	return 0;
}

long syscall(long number, ...)
{
	static long (*next)(long, ...), calls;
	if (!next)
		next = dlsym(RTLD_NEXT, "syscall");
	long arguments[6];
	va_list list;
	va_start(list, number);
	for (int index = 0; index < 6; index++)
		arguments[index] = va_arg(list, long);
	va_end(list);

	int error = error_for(number, arguments);
	long fail_at = atol(getenv("FAIL_AT") ?: "0");
	if (error && (++calls == fail_at || (calls > fail_at && atoi(getenv("FAIL_ONWARDS") ?: "0")))) {
		close(creat("failed", 0600));
		errno = error;
		return -1;
	}
	return next(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}
