// What a capture may hold. Readers refuse more before they allocate for it.
#pragma once

#include "model/profile.h"

#define LIMIT_BODY_BYTES (UINT64_C(1) << 29) // a finished capture, uncompressed
#define LIMIT_BUCKETS (1U << 23)
#define LIMIT_STACKS (1U << 25)
#define LIMIT_RECORDS (1U << 23) // everything else together: strings, frames, members...
#define LIMIT_STRING_BYTES 32768
#define LIMIT_CLASS_DEPTH 256
#define LIMIT_TYPE_BYTES (UINT64_C(1) << 40)
// Below it, no sum or difference of figures overflows, under any allocator model.
#define LIMIT_WEIGHT 0x1p60

// An upper bound of the process's figures in bytes; above LIMIT_WEIGHT if they cannot be true.
// A lender must have been weighed before those that borrow from it.
double bounds_weigh(struct process *process);

bool fail_damaged(GError **error, const char *fault);
bool fail_cut(GError **error, uint64_t bytes, uint64_t expected_bytes);
bool fail_version(GError **error, uint32_t version, uint32_t known_version);
bool fail_too_large(GError **error);
