// Reads the program's binaries on a thread of low priority while it runs, so that little is left
// to do when it ends, and a binary that it deletes or rebuilds keeps its names.
#pragma once

#include "resolve/resolver.h"

struct read_ahead;

// The folder is that of the raw captures. Both arguments must outlive the result.
struct read_ahead *read_ahead_start(const char *folder, const struct locate_options *options);
// Asks the thread to end, without waiting for it.
void read_ahead_cancel(struct read_ahead *ahead);
// Ends the thread, and gives the caller its resolver.
struct resolver *read_ahead_stop(struct read_ahead *ahead);
