// In a file of its own, so that a test can wrap it and make calls fail.
#include "agent/system/kernel.h"

#include AGENT_ARCH_HEADER

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
	return arch_system_call(number, a, b, c, d, e, f);
}
