#pragma once

#include "analysis/table.h"

// Fills what a table says about its rows: allocator, measured, complete and warnings.
void table_notes_fill(struct table *table);
