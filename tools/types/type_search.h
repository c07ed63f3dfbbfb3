// Questions about all the types of a binary. The first one reads all of its DWARF.
#pragma once

#include "types/source_type.h"

// Every named struct, class and union, once.
GPtrArray *type_search_records(struct type_reader *reader);
// The records whose name is that of name, ignoring scopes and template arguments. The caller frees
// the array.
GPtrArray *type_search_namesakes(struct type_reader *reader, const char *name);
// Adds the records of reader that a pointer to type may really point at: those that begin with
// one, or with the same fields.
void type_search_add_extensions(struct type_reader *reader, struct source_type *type,
                                GPtrArray *extensions);
