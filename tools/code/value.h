// What a register holds: base + offset + stride * unknown.
#pragma once

#include "types/source_type.h"

enum value_base {
	BASE_NONE,   // a number, or an address in the binary
	BASE_BLOCK,  // the pointer that is being followed
	BASE_FRAME,  // the stack pointer before the call to this function
	BASE_OBJECT, // some other pointer, whose type is known
	BASE_IMPORT, // another module's symbol
};

struct value {
	int64_t offset;
	union {
		struct source_type *type; // what BASE_OBJECT points at
		const char *import;
	};
	uint32_t stride;  // 0 when the offset is exact
	uint32_t unknown; // tells unknowns apart; on entry, register n holds unknown n + 1
	uint32_t origin;  // the unknown that BASE_OBJECT was before its type was learnt
	uint8_t base;
};

static inline struct value value_constant(uint64_t number)
{
	return (struct value){.offset = (int64_t)number};
}

static inline bool value_is_constant(struct value value)
{
	return value.base == BASE_NONE && !value.stride;
}

static inline struct value value_unknown(uint32_t unknown)
{
	return (struct value){.stride = 1, .unknown = unknown};
}

static inline bool value_equal(struct value a, struct value b)
{
	return a.base == b.base && a.offset == b.offset && a.type == b.type &&
	       a.stride == b.stride && a.unknown == b.unknown && a.origin == b.origin;
}

// The unknown that an instruction leaves in a register.
static inline uint32_t unknown_at(uint64_t address, int number)
{
	return (uint32_t)(address * 64 + number) | 1U << 31;
}

uint64_t greatest_common_divisor(uint64_t a, uint64_t b);
// a + b * scale; fresh stands for whatever cannot be kept exact.
struct value value_add(struct value a, struct value b, int64_t scale, uint32_t fresh);
// A value that covers both.
struct value value_join(struct value a, struct value b, uint32_t fresh);
// The same value, now known to be a pointer to type less offset bytes.
struct value value_typed(struct value value, struct source_type *type, int64_t offset);
// The unknown that the value is a fixed offset from; 0 if there is none.
uint32_t value_origin(struct value value);
// Whether they differ only in offset.
bool value_same_anchor(struct value a, struct value b);
