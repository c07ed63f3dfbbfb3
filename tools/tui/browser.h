// The terminal browser of `heapslack top`.
#pragma once

#include "analysis/table.h"
#include "tui/feed.h"

// Takes the profile, and returns when the user quits. The feed is NULL unless the process runs.
bool browser_run(struct profile *profile, const char *capture, struct query query,
                 struct feed *feed, GError **error);
