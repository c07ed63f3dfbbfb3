#include "heap/pace.h"

#include <time.h>

// Owners need the whole heap, so that is given up only on a clear shortfall: this share of what can
// still be done, and more the less of the time has been measured.
#define LEAST_SHORTFALL 0.2
#define USED_TIME_SHARE 0.95

// A wait for the processor says nothing of the work's speed.
static double cpu_microseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * G_USEC_PER_SEC + (double)now.tv_nsec / 1000;
}

struct pace pace_begin(uint64_t work, gint64 deadline)
{
	return (struct pace){deadline, (double)(deadline - g_get_monotonic_time()),
	                     cpu_microseconds(), .left = work};
}

uint64_t pace_step(struct pace *pace, uint64_t work)
{
	pace->done += work;
	pace_skip(pace, work);
	double spent = MAX(cpu_microseconds() - pace->start_cpu_microseconds, 1);
	double possible = (double)pace->done / spent *
	                  (double)MAX(pace->deadline - g_get_monotonic_time(), 1);
	double excess = (double)pace->left / MAX(possible, 1);
	pace->is_skipping |= excess > 1 + LEAST_SHORTFALL * pace->allowed_microseconds / spent;
	double skipped = (double)work * (excess / USED_TIME_SHARE - 1);
	return pace->is_skipping ? (uint64_t)CLAMP(skipped, 0, (double)pace->left) : 0;
}
