// What the hooks call: a block has come, is about to go, or was asked about.
#pragma once

#include "agent/ledger/buckets.h"
#include "agent/ledger/record_slow.h"
#include "agent/system/shadow.h"

// These return the block, and record their caller's stack. A hook ends in a jump to them, which
// spares a frame.
void *record_allocation(void *address, size_t requested, uint32_t traits);
// For what glibc's own malloc returned, which may be NULL.
void *record_plain_alone(void *address, size_t requested);
void *record_plain_among_threads(void *address, size_t requested);

// Comes before the real free, after which another thread may get the address. Returns the cell
// that the block had, or 0 if it had none.
uint32_t record_free(const void *address, bool may_be_short_lived);

ALWAYS_INLINE void record_size_query(const uint32_t *cell)
{
	uint32_t id = load_relaxed(cell) >> CELL_ID_SHIFT;
	if (id > UNCOUNTED_ID &&
	    unlikely(!(((const struct raw_key *)capture_record(id))->traits & RAW_TRAIT_ASKED)))
		record_first_size_query(id);
}
