#pragma once

#include <stdint.h>

enum {
	WORD_BYTES = 8,
	MAX_NATURAL_ALIGNMENT = 16,
	MAX_ALIGNMENT = 1 << 28,
};

// The largest power of two that divides value, up to limit.
static inline uint32_t alignment_of(uint64_t value, uint32_t limit)
{
	value |= limit;
	return value & -value;
}

// Damaged DWARF may ask for anything.
static inline uint32_t alignment_at_least(uint32_t alignment, uint64_t asked)
{
	return asked > alignment ? alignment_of(asked, MAX_ALIGNMENT) : alignment;
}
