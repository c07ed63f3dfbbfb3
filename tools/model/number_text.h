// Numbers for people. The caller frees the result.
#pragma once

#include <glib.h>
#include <stdint.h>

char *bytes_text(int64_t bytes); // "1.6 MB", "24 B", "0"
char *count_text(int64_t count); // "100,000"

// In decimal, several times faster than printf: reports have millions.
void number_append(GString *text, int64_t number);
