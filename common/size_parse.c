#include "common/size_parse.h"

#include <stdbool.h>
#include <string.h>

#define MAX_BYTES 0x1p62L
#define SPACES " \t\r\n"

// An exact fraction, so that 1.1MB is 1,100,000.
struct number {
	long double digits;
	long double divisor;
};

static char lower(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

static bool skip(const char **text, const char *word)
{
	size_t length = 0;
	for (; word[length]; length++)
		if (lower((*text)[length]) != word[length])
			return false;
	*text += length;
	return true;
}

static size_t read_digits(const char **text, size_t base, long double *value)
{
	static const char digits[] = "0123456789abcdef";
	size_t count = 0;
	for (const char *digit; (digit = memchr(digits, lower(**text), base)); ++*text, count++)
		*value = *value * base + (digit - digits);
	return count;
}

// A comma must group thousands: "1,5M" may mean 1.5M, and is refused.
static bool starts_group(const char *text)
{
	return *text && strchr(",_' ", *text) && strspn(text + 1, "0123456789") == 3;
}

static bool read_number(const char **text, struct number *number)
{
	*number = (struct number){0, 1};
	if (skip(text, "0x"))
		return read_digits(text, 16, &number->digits) > 0;
	size_t whole = read_digits(text, 10, &number->digits);
	while (number->digits > 0 && whole <= 3 && starts_group(*text)) {
		++*text;
		read_digits(text, 10, &number->digits);
	}
	size_t decimals = skip(text, ".") ? read_digits(text, 10, &number->digits) : 0;
	for (size_t i = 0; i < decimals; i++)
		number->divisor *= 10;
	long double exponent = 0;
	if ((skip(text, "e+") || skip(text, "e")) && !read_digits(text, 10, &exponent))
		return false;
	for (int i = 0; i < 100 && i < exponent; i++)
		number->digits *= 10;
	return whole + decimals > 0;
}

static uint64_t read_unit(const char **text)
{
	static const char *const prefixes[] = {"k", "m", "g", "t"};
	uint64_t binary = 1;
	uint64_t decimal = 1;
	for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
		binary *= 1024;
		decimal *= 1000;
		if (skip(text, prefixes[i]))
			return !skip(text, "ib") && !skip(text, "i") && skip(text, "b") ? decimal
			                                                                : binary;
	}
	(void)(skip(text, "bytes") || skip(text, "byte") || skip(text, "b"));
	return 1;
}

const char *size_parse(const char *text, uint64_t *bytes)
{
	struct number number;
	text += strspn(text, SPACES);
	skip(&text, "+");
	if (!read_number(&text, &number))
		return "is not a size";
	text += strspn(text, SPACES);
	uint64_t unit = read_unit(&text);
	if (text[strspn(text, SPACES)])
		return "is not a size";

	long double value = number.digits * unit / number.divisor;
	if (!(value <= MAX_BYTES))
		return "is too large";
	// A whole number raises no floating-point flag, which the agent's host could see.
	uint64_t rounded = (uint64_t)value;
	rounded += value - rounded >= 0.5L;
	if (unit == 1 && rounded != value)
		return "is not a whole number of bytes";
	*bytes = rounded;
	return NULL;
}
