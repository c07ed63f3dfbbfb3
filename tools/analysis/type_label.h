// What people call a block's type: "map<string, int> node" for the library's own struct, and
// "vector<Item> storage" for an array that only vectors made. JSON and CSV keep the full name.
#pragma once

#include "analysis/table.h"

// names is from short_names_new(). The caller frees the results.
char *type_label_of_name(GHashTable *names, const char *type_name);
// NULL if the row has no type.
char *type_label(const struct table *table, const struct row *row);
