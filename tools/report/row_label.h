// Cells as people read them in a table, for the formats that choose their own columns.
#pragma once

#include "report/columns.h"

// As column_text(), but a site has its line, a bound and a difference are marked, and a row without
// a name gets one. Not yet safe to print.
char *row_label(const struct table *table, const struct column *column, const struct row *row);

// The column that says what the table's rows are of.
const struct column *row_subject_column(const struct table *table);
