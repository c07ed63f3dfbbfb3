// The text of --by mapping, where a row has no type, no waste and no advice.
#pragma once

#include "analysis/table.h"

#include <stdio.h>

// "12 MB resident of 80 MB in 14 mappings at the peak"
char *mappings_text_summary(const struct table *table, const struct figures *figures);
