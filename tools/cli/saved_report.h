// For the commands that record a capture, save it, and print its first screen.
#pragma once

#include "cli/options.h"

#include <stdio.h>

// Fails, before anything is recorded, unless the capture can be saved.
bool saved_report_check(const struct options *options, GError **error);
// The file that -o names, or else a new one that is named like a raw capture.
char *saved_report_path(const struct options *options, const char *program, uint32_t pid);
// When quiet, says only what is missing.
bool saved_report_print(FILE *out, const struct profile *profile, const struct query *query,
                        const char *path, bool quiet, GError **error);
