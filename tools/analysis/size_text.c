#include "analysis/size_text.h"

#include "base/failure.h"
#include "common/size_parse.h"

bool size_text_parse(const char *text, uint64_t *bytes, GError **error)
{
	// Compatibility form turns the no-break spaces of pasted figures into plain ones.
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
	const char *fault = size_parse(plain, bytes);
	return !fault ||
	       fail(error, "'%s' %s; write a size like 4104, 20MB or 1.5GiB", text, fault);
}
