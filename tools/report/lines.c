#include "report/lines.h"

#include "base/number_text.h"
#include "report/safe_text.h"
#include "report/terminal.h"

void line_print(FILE *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *line = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *fitted = safe_text_fit(g_strchomp(line), terminal_width(out));
	fprintf(out, "%s\n", fitted);
}

static struct short_text by_value(char *text)
{
	struct short_text copy;
	g_strlcpy(copy.text, text, sizeof copy.text);
	g_free(text);
	return copy;
}

struct short_text as_bytes(int64_t bytes)
{
	return by_value(bytes_text(bytes));
}

struct short_text as_count(int64_t count)
{
	return by_value(count_text(count));
}
