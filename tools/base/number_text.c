#include "base/number_text.h"

#include <inttypes.h>
#include <stdbool.h>

char *bytes_text(int64_t bytes)
{
	if (bytes > -1000 && bytes < 1000)
		return bytes ? g_strdup_printf("%" PRId64 " B", bytes) : g_strdup("0");
	const char *prefix = "kMGTPE";
	double value = (double)bytes / 1000;
	for (; ABS(value) >= 999.95; prefix++)
		value /= 1000;
	return g_strdup_printf("%.1f %cB", value, *prefix);
}

char *count_text(int64_t count)
{
	GString *text = g_string_new(NULL);
	g_string_printf(text, "%" PRId64, count);
	for (gssize at = (gssize)text->len - 3; at > (count < 0); at -= 3)
		g_string_insert_c(text, at, ',');
	return g_string_free(text, false);
}

void number_append(GString *text, int64_t number)
{
	uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
	size_t count = 1 + (number < 0);
	for (uint64_t higher = rest; higher >= 10; higher /= 10)
		count++;
	char *next = text_extend(text, count) + count;
	do
		*--next = (char)('0' + rest % 10);
	while (rest /= 10);
	if (number < 0)
		*--next = '-';
}

char *duration_text(uint64_t ns)
{
	double seconds = (double)ns / 1e9;
	if (seconds < 1)
		return g_strdup_printf("%.0f ms", seconds * 1000);
	return seconds < 3600 ? g_strdup_printf("%.1f s", seconds)
	                      : g_strdup_printf("%.1f h", seconds / 3600);
}
