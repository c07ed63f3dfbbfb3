#include "apple/payload.h"

#include <glib.h>

#define INFO_BITS 4
#define INFO_MASK 15
#define VALUE_BITS 56

// Only whole floating-point numbers are tagged, and they are kept as integers.
bool payload_number(int64_t payload, struct tagged_number *number)
{
	static const struct {
		const char *name;
		int bits;
	} types[] = {{"char", 8},          {"short", 16},         {"int", 32},
	             {"long", VALUE_BITS}, {"float", VALUE_BITS}, {"double", VALUE_BITS}};
	size_t type = payload & INFO_MASK;
	if (type >= G_N_ELEMENTS(types))
		return false;
	*number = (struct tagged_number){types[type].name, payload >> INFO_BITS};
	int64_t excess = number->value >> (types[type].bits - 1);
	return excess == 0 || excess == -1;
}

bool payload_string(int64_t payload, char text[TAGGED_STRING_BYTES])
{
	size_t length = payload & INFO_MASK;
	uint64_t bits = (uint64_t)(payload >> INFO_BITS) & ((UINT64_C(1) << VALUE_BITS) - 1);
	if (length >= TAGGED_STRING_BYTES)
		return false;
	unsigned width = tagged_text_character_bits(length);
	for (size_t i = 0; i < length; i++, bits >>= width) {
		uint64_t code = bits & ((1U << width) - 1);
		if (width < 8)
			text[length - 1 - i] = TAGGED_TEXT_ALPHABET[code];
		else if (code != 0 && tagged_text_allows(length, code))
			text[i] = (char)code;
		else
			return false;
	}
	text[length] = '\0';
	return bits == 0;
}
