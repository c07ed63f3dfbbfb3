#pragma once

#include "agent/ledger/record.h"

void *record_allocation_slow(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                             uintptr_t sp, uintptr_t fp);
void record_block_slow(struct ledger *ledger, const void *address, struct block block);
uint32_t record_free_slow(const void *address, bool short_lived, uint32_t *cell);
