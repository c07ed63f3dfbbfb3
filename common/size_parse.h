// Sizes as people type them. No allocation, no I/O, no locale.
#pragma once

#include <stdint.h>

// Reads 4104, 4,104, 0x1008, 20MB, 20 MiB, 1.5g or 24 bytes, in any case. As in coreutils, kB and
// MB are powers of 1000; KiB, MiB and a bare k or m are powers of 1024.
// Returns NULL, or else what is wrong with the text: "is not a size".
const char *size_parse(const char *text, uint64_t *bytes);
