// What lies at an offset of a typed block or variable.
#pragma once

#include "model/profile.h"

struct member_place {
	// The innermost of the program's own types around it, and which member that is; or NULL.
	const struct type *holder;
	uint32_t member;
	uint64_t member_bytes_before; // how far into that member the offset is
	bool may_point;               // it is not known to be a number, text or padding
	const char *target;           // the type that it is declared to point at, or NULL
	const char *name;             // of the innermost member with a telling one, or NULL
};

struct member_place member_place_in_type(const struct type *type, uint64_t offset);
// What the elements of an array of pointers point at; or NULL.
const char *member_place_element_target(struct profile *profile, const struct typing *typing);
// False if it is sure that the type is not the inner one, and has none of it inside.
bool member_place_may_hold(const struct type *type, const struct type *inner);
// The offset is from the start of the block, after any hidden header. The typing has a type.
struct member_place member_place_in_block(const struct typing *typing, uint64_t offset);
