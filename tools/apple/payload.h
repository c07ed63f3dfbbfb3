// What Foundation keeps in a tagged pointer's payload. It is closed source: the rules are LLDB's.
#pragma once

#include "common/tagged_text.h"

#include <stdint.h>

#define TAGGED_STRING_BYTES (TAGGED_TEXT_MAX_LENGTH + 1)

struct tagged_number {
	const char *type;
	int64_t value;
};

// Both take the 60 bits sign-extended, and return false for a payload that is never made.
bool payload_number(int64_t payload, struct tagged_number *number);
bool payload_string(int64_t payload, char text[TAGGED_STRING_BYTES]);
// Seconds since 2001, from a double that has so few bits of exponent: 7, or 8 under GNUstep.
double payload_date(uint64_t payload, unsigned exponent_bits);
// "1.2.3", for the caller to free; NULL for a payload that is never made.
char *payload_index_path(uint64_t payload);
