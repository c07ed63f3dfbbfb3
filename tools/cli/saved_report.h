// For the commands that record a capture, save it, and print its first screen.
#pragma once

#include "analysis/table.h"
#include "cli/options.h"

#include <stdio.h>

// Fails, before anything is recorded, unless the capture can be saved.
bool saved_report_check(const struct options *options, GError **error);
// The file that -o names, or else a new one that is named like a raw capture.
char *saved_report_path(const struct options *options, const char *program, uint32_t pid);
// Unless query is NULL, the table for it is built meanwhile, on a second thread.
bool saved_report_save(const struct profile *profile, const char *path, const struct query *query,
                       struct table **table, GError **error);
// Without a table, says only what is missing.
bool saved_report_print(FILE *out, const struct profile *profile, const struct table *table,
                        const char *path, GError **error);
