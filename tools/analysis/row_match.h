// Finds the same rows in two captures, although the program was rebuilt and its lines moved.
#pragma once

#include "analysis/table.h"

// For each row of after, its row in before or NULL. Both tables have the same grouping. The caller
// frees the array.
const struct row **row_match(const struct table *before, const struct table *after);
