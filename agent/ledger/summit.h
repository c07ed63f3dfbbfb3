// What the heap was made of at the top of each phase, however short. A change that lowers the peak
// gains only as much as it takes to reach the next of these. Only the timeline calls these, on one
// thread at a time.
#pragma once

#include "agent/ledger/ledger.h"

void summit_reset(void);
void summit_note_point(struct raw_timed_point point);
// Whether a heap of that size has risen enough since the last summit. For any thread.
bool summit_stands_out(int64_t footprint_bytes);
// A summit visits every bucket, so their number is limited by the running time.
bool summit_is_affordable(struct raw_timed_point point);
void summit_take(struct raw_timed_point point);
