#pragma once

#include "agent/ledger/record.h"

// The registers go as plain arguments, so that the call can be a jump.
#define WITH_CALLER(function, ...) \
	function(__VA_ARGS__, registers_of_caller().pc, registers_of_caller().sp, \
	         registers_of_caller().fp)

// All three return the block.
void *record_allocation_slow(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                             uintptr_t sp, uintptr_t fp);
// The same, when the stack cache's first guess has been tried.
void *record_missed_allocation(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                               uintptr_t sp, uintptr_t fp);
void *record_tick_and_leave(void *address, struct ledger *ledger);

uint32_t record_free_slow(const void *address, bool may_be_short_lived);

ALWAYS_INLINE bool is_short_lived(const void *address, bool may_be)
{
	return may_be && address == this_thread.last_block;
}
