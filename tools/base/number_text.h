// Numbers for people. The caller frees the result.
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

char *bytes_text(int64_t bytes); // "1.6 MB", "24 B", "0"
char *count_text(int64_t count); // "100,000"

// 0 of nothing.
static inline double percent_of(int64_t part, int64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

char *duration_text(uint64_t ns); // "12 ms", "3.1 s", "2.5 h"

// Lengthens the text, and returns the new bytes for the caller to fill.
static inline char *text_extend(GString *text, size_t count)
{
	size_t end = text->len + count;
	if (end >= text->allocated_len)
		g_string_set_size(text, end);
	text->str[text->len = end] = '\0';
	return text->str + end - count;
}

// With the g_string_append_len() of GLib 2.74 instead, a large CSV report takes 1.1 times as long.
static inline void bytes_append(GString *text, const char *bytes, size_t count)
{
	memcpy(text_extend(text, count), bytes, count);
}

static inline void text_append(GString *text, const char *piece)
{
	bytes_append(text, piece, strlen(piece));
}

// In decimal. With printf instead, a large CSV report takes 1.2 times as long.
void number_append(GString *text, int64_t number);
