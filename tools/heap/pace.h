// Spreads a pass that cannot end by its deadline over all of the heap. Blocks lie roughly in the
// order of their age, so the first part alone would be no fair sample.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// For one thread. Work is in any unit.
struct pace {
	gint64 deadline; // a g_get_monotonic_time()
	double allowed_microseconds, start_cpu_microseconds;
	gint64 stripe_end;
	uint64_t done, done_in_stripe, left;
	bool has_skipped;
};

struct pace pace_begin(uint64_t work, gint64 deadline);
// Counts a step that was done, and returns how much to leave out before the next. That is nothing
// but between a few long stripes: a page of results costs as much for one block as for all.
uint64_t pace_step(struct pace *pace, uint64_t work);
