// One row or type as JSON, with the type's best order.
#pragma once

#include "analysis/table.h"

#include <stdio.h>

// type is NULL if the row's blocks have none. The row needs only its figures and shares.
bool show_json_print(FILE *out, const struct table *table, const struct row *row,
                     const struct type *type, GError **error);
