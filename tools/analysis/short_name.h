// Type names of C++ and Rust as programmers write them: without std::, default arguments, or the
// namespaces of arguments.
#pragma once

#include "model/profile.h"

// A table that knows which names need their namespaces, because another name ends the same.
GHashTable *short_names_new(const struct profile *profile);

// The caller frees the results. An outermost name keeps the program's own namespaces.
char *short_name(GHashTable *names, const char *full, bool is_outermost);
// What is between the bracket at open and its partner, split at its own commas. Sets *end to just
// past the partner.
char **short_name_split(const char *open, const char **end);
