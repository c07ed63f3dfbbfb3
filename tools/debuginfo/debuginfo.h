// Names and types, read from the profiled program's own files.
#pragma once

#include "model/profile.h"

// All zero is the default.
struct debuginfo_options {
	const char *sysroot;  // prefixed to module paths and to /usr/lib/debug; or NULL
	char **debug_folders; // searched first for binaries and debug files; NULL-ended, or NULL
	bool debuginfod;      // ask the servers in DEBUGINFOD_URLS for what is missing
	bool names_only;      // leave the buckets' typing alone
};

// Gives frames to each location that has none, sets the symbols field of their modules, and types
// the buckets allocated there that have no typing yet. Call it once, after loading all processes.
// A file that is missing, rebuilt or damaged is not an error: its frames have no function.
void debuginfo_resolve(struct profile *profile, const struct debuginfo_options *options);
