// Sizes as people type them.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Reads 4104, 4,104, 0x1008, 20MB, 20 MiB, 1.5g or 24 bytes, in any case. As in coreutils, kB and
// MB are powers of 1000; KiB, MiB and a bare k or m are powers of 1024. The error quotes the text.
bool size_text_parse(const char *text, uint64_t *bytes, GError **error);
