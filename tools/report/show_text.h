// Everything that is known of one row or type: advice, layout, sizes and stacks.
#pragma once

#include "analysis/table.h"

#include <stdio.h>

// The row needs only its figures and shares.
void show_print_row(FILE *out, const struct table *table, const struct row *row);

// For a type that no block of the table has.
void show_print_type(FILE *out, const struct table *table, const struct type *type);

// The rows of a table by type that hold the type inside their own, if any.
void show_print_holders(FILE *out, const struct table *table, const struct type *type);
