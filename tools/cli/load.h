// From a command's FILE to what it prints.
#pragma once

#include "cli/options.h"

// A raw or finished capture, with names and types resolved.
struct profile *load_profile(const struct options *options, const char *path, GError **error);
