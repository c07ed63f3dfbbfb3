// Numbers for people. The caller frees the result.
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

char *bytes_text(int64_t bytes); // "1.6 MB", "24 B", "0"
char *count_text(int64_t count); // "100,000"

// Like g_string_append_len(), which before GLib 2.76 is too slow for millions of short pieces.
static inline void bytes_append(GString *text, const char *bytes, size_t count)
{
	size_t end = text->len + count;
	if (end >= text->allocated_len)
		g_string_set_size(text, end);
	memcpy(text->str + end - count, bytes, count);
	text->str[text->len = end] = '\0';
}

static inline void text_append(GString *text, const char *piece)
{
	bytes_append(text, piece, strlen(piece));
}

// In decimal, several times faster than printf: reports have millions.
void number_append(GString *text, int64_t number);
