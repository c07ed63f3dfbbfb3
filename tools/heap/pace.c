#include "heap/pace.h"

#include <time.h>

#define STRIPES 12
// Owners need the whole heap, so that is given up only on a clear shortfall: this share of what can
// still be done, and far more while little of the time has been measured.
#define LEAST_SHORTFALL 0.15

// A wait for the processor says nothing of the work's speed.
static double cpu_microseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * G_USEC_PER_SEC + (double)now.tv_nsec / 1000;
}

struct pace pace_begin(uint64_t work, gint64 deadline)
{
	gint64 now = g_get_monotonic_time();
	return (struct pace){deadline, (double)(deadline - now), cpu_microseconds(),
	                     now + (deadline - now) / STRIPES, .left = work};
}

uint64_t pace_step(struct pace *pace, uint64_t work)
{
	pace->done += work;
	pace->done_in_stripe += work;
	pace->left -= MIN(work, pace->left);
	gint64 now = g_get_monotonic_time();
	if (now < pace->stripe_end)
		return 0;
	double spent = MAX(cpu_microseconds() - pace->start_cpu_microseconds, 1);
	double possible = (double)pace->done / spent * (double)MAX(pace->deadline - now, 1);
	double excess = (double)pace->left / MAX(possible, 1);
	double doubt = pace->allowed_microseconds / spent;
	pace->has_skipped |= excess > 1 + LEAST_SHORTFALL * doubt * doubt;
	double wanted = pace->has_skipped ? (double)pace->done_in_stripe * (excess - 1) : 0;
	uint64_t skipped = (uint64_t)CLAMP(wanted, 0, MAX((double)pace->left - possible, 0));
	pace->left -= skipped;
	pace->done_in_stripe = 0;
	pace->stripe_end = now + (gint64)pace->allowed_microseconds / STRIPES;
	return skipped;
}
