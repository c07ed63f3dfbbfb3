// What a table says in words about its timeline.
#pragma once

#include "analysis/table.h"

void time_notes_add(struct table *table);
// "95.0 MB at 12 ms: load (shop.c:12) 94.0 MB, ...", of a point that has parts.
char *time_notes_describe_point(const struct table *table, uint32_t point);
