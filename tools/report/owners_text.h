// Who holds a row's blocks, each with the chain from a root.
#pragma once

#include "analysis/table.h"

#include <stdio.h>

// Prints nothing if the heap was not read whole.
void owners_text_print(FILE *out, const struct table *table, const struct row *row);
