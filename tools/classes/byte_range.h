// A part of a file that nobody has vouched for. Reading outside it gives zeros, or nothing.
#pragma once

#include <stdint.h>
#include <string.h>

struct byte_range {
	const uint8_t *data; // NULL for a part that does not exist
	uint64_t size;
};

static inline struct byte_range range_part(struct byte_range range, uint64_t offset, uint64_t size)
{
	if (!range.data || offset > range.size || size > range.size - offset)
		return (struct byte_range){0};
	return (struct byte_range){range.data + offset, size};
}

static inline struct byte_range range_from(struct byte_range range, uint64_t offset)
{
	return range_part(range, offset, range.size - offset);
}

// Little-endian, of up to 8 bytes.
static inline uint64_t range_integer(struct byte_range range, uint64_t offset, size_t bytes)
{
	struct byte_range part = range_part(range, offset, bytes);
	uint64_t value = 0;
	if (part.data)
		memcpy(&value, part.data, bytes);
	return value;
}

// Up to its last zero byte, so that every string in it ends.
static inline struct byte_range range_of_strings(struct byte_range range)
{
	const uint8_t *last = range.data ? memrchr(range.data, 0, range.size) : NULL;
	return range_part(range, 0, last ? (uint64_t)(last - range.data) + 1 : 0);
}

// The range must come from range_of_strings().
static inline const char *range_string(struct byte_range strings, uint64_t offset)
{
	return (const char *)range_part(strings, offset, 1).data;
}
