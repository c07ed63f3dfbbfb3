// When `heapslack run` is asked to read the heap: as it leaves a high peak, and at exit.
#pragma once

#include "agent/ledger/ledger.h"

// Tells readers where the agent keeps things. Comes after the capture has been made.
void reading_start(void);
// A forked child is read only once it has a heap of its own.
void reading_inherit(void);
// After the peak may have risen: decides how far the heap must fall from it to be read.
void reading_plan(void);
// Before a block with that footprint is freed, while its cell still names it.
void reading_before_free(const struct ledger *ledger, int64_t footprint_bytes);
// Has the mappings read if they, or the RSS, have grown since the last time.
void reading_before_unmap(uint64_t bytes);
void reading_at_exit(void);
