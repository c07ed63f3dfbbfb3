// Lays a type's members out in any order, by the System V and Itanium C++ rules.
//
// Whatever debug info leaves open is taken at its worst: the strictest alignment, and tail padding
// that is not lent. A compiler can only do better than such a plan.
#pragma once

#include "layout/layout.h"

struct piece {
	struct member member; // its size_bits are those that no later member can use
	uint64_t whole_bits;
	uint32_t index;   // in the type's members
	bool shares_tail; // it is a base that lends its tail padding, or has [[no_unique_address]]
};

struct plan {
	const struct type *type;
	uint32_t alignment;
	uint32_t count;
	struct piece pieces[]; // in the order in which the compiler places them now
};

struct outcome {
	uint64_t size;
	uint64_t end_bits;
};

// The caller frees it with g_free().
struct plan *plan_new(const struct type *type);

// An order lists the number of each piece once. This is the present one; the caller frees it.
uint32_t *plan_present_order(const struct plan *plan);

// Sets the offset of each piece, by its number.
struct outcome plan_place(const struct plan *plan, const uint32_t *order, uint64_t *offsets_bits);

// Whether the present order gives the type's real offsets and size. Unnamed bitfields, ms_struct
// and attributes that debug info omits show up here, and what cannot be reproduced cannot be
// predicted either.
bool plan_is_faithful(const struct plan *plan);

// Makes the piece's type, or that of its elements, another.
void piece_set_type(struct piece *piece, const struct type *type);
