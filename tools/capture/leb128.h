// Unsigned numbers in seven bits a byte, lowest first.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

static inline void leb128_append(GString *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		g_string_append_c(out, (char)(value | 0x80));
	g_string_append_c(out, (char)value);
}

// Moves next past the number. False if it does not end in time.
static inline bool leb128_read(const uint8_t **next, const uint8_t *end, uint64_t *value)
{
	*value = 0;
	for (int shift = 0; shift < 64 && *next < end; shift += 7) {
		uint8_t byte = *(*next)++;
		*value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}
