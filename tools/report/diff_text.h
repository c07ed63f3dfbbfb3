// What `diff` prints.
#pragma once

#include "report/report.h"

report_writer report_write_diff_text;

// "shop: peak heap 20.2 MB -> 18.6 MB (-1.6 MB, -7.9%), glibc". Not yet safe to print.
char *diff_headline(const struct report *report);
// "+1.6 MB"
char *signed_bytes_text(int64_t bytes);

// For each view: "peak heap" and so on.
