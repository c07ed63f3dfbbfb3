// A row over time, as `show` prints it.
#pragma once

#include "analysis/table.h"

#include <stdio.h>

// Prints nothing unless the row's growth is known.
void series_text_print(FILE *out, const struct table *table, const struct row *row);
