// What a table says besides its rows. Every format prints this one list.
#pragma once

#include "analysis/table.h"

// The losses and warnings, once the rows and the census are there.
void notes_add_warnings(struct table *table);
// The remarks, once the rows have their advice.
void notes_add_remarks(struct table *table);
