// Reads a growing raw capture again and again. Debug info is slow to read, so each snapshot takes
// its names and types from an earlier one, and what is new there gets its type a little later.
#pragma once

#include "cli/options.h"

#include <stdio.h>

// All zero but the options at first.
struct snapshots {
	const struct options *options;
	FILE *resolved;     // the latest snapshot that was resolved in full, as a finished capture
	bool outgrown;      // the process has made other kinds of block since
	gint64 resolve_due; // in monotonic microseconds
};

struct profile *snapshots_read(struct snapshots *snapshots, const char *path, GError **error);
void snapshots_clear(struct snapshots *snapshots);
