// What `check` prints.
#pragma once

#include "analysis/budget.h"
#include "report/report.h"

// Which blocks are judged, and what the reader must know of the figures.
void verdict_print_basis(FILE *out, const struct report *report);
// One line, and under it the largest culprits if the budget was exceeded. They are the report's
// rows.
void verdict_print(FILE *out, const struct verdict *verdict, const struct report *report);
