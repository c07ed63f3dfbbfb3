// What the hooks call: a block has come, is about to go, or was asked about.
#pragma once

#include "agent/ledger/buckets.h"
#include "agent/system/shadow.h"

// Returns the block.
void *record_allocation(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                        uintptr_t sp, uintptr_t fp);

// Comes before the real free, after which another thread may get the address. Returns the cell
// that the block had, or 0 if it had none.
uint32_t record_free(const void *address, bool short_lived);
// For a block that is still live because a realloc failed.
void record_undo_free(const void *address, uint32_t cell_value);

void record_size_query(const uint32_t *cell);

// What the block adds to the heap's total.
struct weight {
	int64_t footprint_bytes;
	int64_t requested_bytes;
};

struct weight block_weight(struct block block);
