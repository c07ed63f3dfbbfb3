#include "analysis/size_text.h"

#include <math.h>
#include <string.h>

#define MAX_BYTES 0x1p62

enum {
	GROUP_NUMBER = 1,
	GROUP_PREFIX,
	GROUP_UNIT
};

// A comma must group thousands: "1,5M" may mean 1.5M, and is refused.
static const char pattern[] =
        "^\\s*\\+?(0x[0-9a-f]+|(?:[0-9]{1,3}(?:[,_' ][0-9]{3})+|[0-9]+)(?:\\.[0-9]*)?(?:e[0-9]+)?"
        "|\\.[0-9]+)\\s*(?:([kmgt])(i|ib|b|)|b|bytes?)?\\s*$";

static double number_value(const char *number)
{
	g_auto(GStrv) groups = g_strsplit_set(number, ",_' ", -1);
	g_autofree char *digits = g_strjoinv("", groups);
	return g_ascii_strtod(digits, NULL);
}

static double unit_bytes(const GMatchInfo *match)
{
	static const char prefixes[] = "kmgt";
	g_autofree char *prefix = g_match_info_fetch(match, GROUP_PREFIX);
	g_autofree char *unit = g_match_info_fetch(match, GROUP_UNIT);
	if (!prefix || !*prefix)
		return 1;
	double base = g_ascii_strcasecmp(unit, "b") == 0 ? 1000 : 1024;
	return pow(base, (double)(strchr(prefixes, g_ascii_tolower(*prefix)) - prefixes + 1));
}

static bool refuse(const char *text, const char *fault, GError **error)
{
	g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
	            "'%s' %s; write a size like 4104, 20MB or 1.5GiB", text, fault);
	return false;
}

bool size_text_parse(const char *text, uint64_t *bytes, GError **error)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	// Compatibility form turns the no-break spaces of pasted figures into plain ones.
	g_autofree char *plain = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
	if (!plain || !g_regex_match(regex, plain, 0, &match))
		return refuse(text, "is not a size", error);

	g_autofree char *number = g_match_info_fetch(match, GROUP_NUMBER);
	double unit = unit_bytes(match);
	double value = number_value(number) * unit;
	if (value > MAX_BYTES)
		return refuse(text, "is too large", error);
	if (unit == 1 && value != floor(value))
		return refuse(text, "is not a whole number of bytes", error);
	*bytes = (uint64_t)llround(value);
	return true;
}
