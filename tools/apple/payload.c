#include "apple/payload.h"

#include <glib.h>
#include <math.h>

#define INFO_BITS 4
#define INFO_MASK 15
#define VALUE_BITS 56
#define FRACTION_BITS 52
#define DATE_EXPONENT_BIAS (-16) // 0x3ef, less a double's own
#define PATH_LENGTH_SHIFT 3
#define PATH_FIRST_SHIFT 8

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

double payload_date(uint64_t payload, unsigned exponent_bits)
{
	uint64_t one = UINT64_C(1) << FRACTION_BITS;
	int64_t exponent =
	        (int64_t)(payload << (64 - FRACTION_BITS - exponent_bits)) >> (64 - exponent_bits);
	double seconds = ldexp((double)(one + payload % one),
	                       (int)exponent + DATE_EXPONENT_BIAS - FRACTION_BITS);
	return !payload ? 0 : payload >> (FRACTION_BITS + exponent_bits) & 1 ? -seconds : seconds;
}

char *payload_index_path(uint64_t payload)
{
	unsigned length = payload >> PATH_LENGTH_SHIFT & 7;
	if (length > TAGGED_PATH_MAX_LENGTH)
		return NULL;
	GString *text = g_string_new(length ? "" : "empty");
	for (unsigned i = 0; i < length; i++)
		g_string_append_printf(
		        text, "%s%u", i ? "." : "",
		        (unsigned)(payload >> (PATH_FIRST_SHIFT + i * TAGGED_PATH_INDEX_BITS)) %
		                (1U << TAGGED_PATH_INDEX_BITS));
	return g_string_free(text, false);
}
