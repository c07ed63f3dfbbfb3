// The formats of report and diff. A new one is a writer and a row in formats.c.
#pragma once

#include "cli/options.h"
#include "report/report.h"

struct format {
	const char *name;
	const char *extension; // an output file with it needs no --format
	report_writer *write;
	bool binary; // never written to a terminal
};

// The one that --format names, or else the output's extension; otherwise text.
const struct format *format_choose(const struct options *options, GError **error);
// To the file that -o names, or to standard output.
bool format_write(const struct format *format, const struct report *report,
                  const struct options *options, GError **error);

bool is_same_file(const char *left_path, const char *right_path);
