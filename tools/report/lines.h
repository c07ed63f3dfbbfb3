// Single lines for a terminal, where report/grid.h does not fit. Any text is safe to pass.
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

// Shortened to the terminal's width.
void line_print(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

// As bytes_text() and count_text(), by value, for use as an argument: as_bytes(n).text.
struct short_text {
	char text[32];
};

struct short_text as_bytes(int64_t bytes);
struct short_text as_count(int64_t count);
