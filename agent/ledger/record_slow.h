#pragma once

#include "agent/ledger/ledger.h"

// All three return the block.
void *record_allocation_slow(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                             uintptr_t sp, uintptr_t fp);
// The same, when the stack cache's first guess has been tried.
void *record_missed_allocation(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                               uintptr_t sp, uintptr_t fp);
void *record_look_and_leave(void *address, struct ledger *ledger);

uint32_t record_free_slow(const void *address, bool may_be_short_lived);
// For a block that is still live because a realloc failed.
void record_undo_free(const void *address, uint32_t cell_value);

void record_first_size_query(uint32_t id);
