// A 64-bit word as a debugger prints it.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Reads hex with or without 0x and digit separators, "(Class) $0 = 0x1000011d8", "$1 = 1319" in
// decimal, and the first word of a memory dump, in words or in little-endian bytes.
bool word_text_parse(const char *text, uint64_t *word, GError **error);
