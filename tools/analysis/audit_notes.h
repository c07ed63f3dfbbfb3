// What a reader must know of a table of classes that were read from binaries.
#pragma once

#include "analysis/table.h"

void audit_notes_add(struct table *table);
