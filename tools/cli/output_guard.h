// Keeps a slip in -o from destroying a file. Neither check changes anything.
#pragma once

#include <glib.h>
#include <stdbool.h>

// A capture replaces only a capture or an empty file, and never takes a report's name.
bool output_guard_capture(const char *path, GError **error);
// A report replaces no capture, program or source file. The path may be NULL.
bool output_guard_report(const char *path, GError **error);
