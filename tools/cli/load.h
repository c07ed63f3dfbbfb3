// Captures as commands read and write them.
#pragma once

#include "capture/capture.h"
#include "cli/options.h"

// The number that an argument is, unless a file has that name; otherwise 0.
uint32_t load_pid_in(const char *argument);
// The capture that an argument names: itself, or that of a running pid.
char *load_path_of(const char *argument, GError **error);
// A raw or finished capture, that of a running pid, or the classes of a binary, with names and
// types resolved.
struct profile *load_profile(const struct options *options, const char *path, GError **error);
// The same, but what is raw in it has no names or types until load_resolve().
struct profile *load_unresolved(const char *path, GError **error);
void load_resolve(struct profile *profile, const struct locate_options *symbols);
// Says which of the options that say where to look were of no use.
void load_say_unused_options(const struct resolver *resolver, const struct locate_options *symbols);
// Says why modules lack names or types, for a command that prints no report.
void load_say_warnings(const struct profile *profile);
// Two captures at once. Either may be set when this fails.
bool load_pair(const struct options *options, const char *const paths[2], struct profile **first,
               struct profile **second, GError **error);
// Finishes a merger, and resolves the names and types of what was raw in it.
struct profile *load_merged(const struct options *options, struct capture_merger *merger);

// As a finished capture that only its owner can read.
bool save_profile(const struct profile *profile, const char *path, GError **error);
