#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Reads exactly that part of a capture. Files are not mapped: a cut one would raise SIGBUS.
bool file_bytes_read(int descriptor, void *buffer, size_t bytes, uint64_t offset, GError **error);
// Fails if the capture is shorter than it claims.
bool file_bytes_expect(int descriptor, uint64_t bytes, GError **error);
