// Puts members in order as a compiler would place them, and searches for the tightest order.
#pragma once

#include "model/type.h"

// Where the member starts when those before it end at end_bits.
uint64_t packing_offset_bits(const struct member *member, uint64_t end_bits);

// Where the members end when placed in order from start_bits.
uint64_t packing_end_bits(const struct member *members, uint32_t count, uint64_t start_bits);

// Reorders the members to end early. Alike members keep their order. Offsets are left as they were.
void packing_tighten(struct member *members, uint32_t count, uint64_t start_bits);
