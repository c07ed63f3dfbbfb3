#include "apple/word_text.h"

#include "base/failure.h"

#define DUMP_ADDRESS "^\\s*(?:0x[0-9a-f]+\\s*(?:<[^>]*>)?:\\s*)?"
#define DIGITS "([0-9a-f]+(?:[_`'][0-9a-f]+)*)"

// The first that matches wins. Its one group holds the digits.
static const struct {
	const char *pattern;
	unsigned base;
	bool bytes;
} forms[] = {
        {DUMP_ADDRESS "((?:(?:0x)?[0-9a-f]{2}(?:\\s+|$)){8})", 16, true},
        {"^\\s*(?:0x)?([0-9a-f]{4,8}(?: [0-9a-f]{4,8})+)\\s*$", 16, false},
        {DUMP_ADDRESS "(?:0x)?" DIGITS "(?:u?l{0,2}|h)[,;]?(?:\\s*$|\\s+(?=0x|[@(<\"]))", 16,
         false},
        {"[=:)]\\s*0x" DIGITS "(?![0-9a-z_])", 16, false},
        {"=\\s*([0-9]+)\\s*$", 10, false},
        {"^\\s*0x" DIGITS "\\s+[g-z_]\\w*\\s*$", 16, false},
};

static char *matched_digits(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) separators = g_regex_new("0x|[^0-9a-f]", G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	if (!g_regex_match(regex, text, 0, &match))
		return NULL;
	g_autofree char *group = g_match_info_fetch(match, 1);
	return g_regex_replace_literal(separators, group, -1, 0, "", 0, NULL);
}

bool word_text_parse(const char *text, uint64_t *word, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
		g_autofree char *digits = matched_digits(forms[i].pattern, text);
		guint64 value = 0;
		if (!digits)
			continue;
		if (!g_ascii_string_to_unsigned(digits, forms[i].base, 0, G_MAXUINT64, &value,
		                                NULL))
			return fail(error, "'%s' has more than 64 bits; give one word", text);
		*word = forms[i].bytes ? GUINT64_SWAP_LE_BE(value) : value;
		return true;
	}
	return fail(error, "'%s' is not a hex word; write it like 0x001d8001000011d9", text);
}
