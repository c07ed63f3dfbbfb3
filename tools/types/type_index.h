// Questions about all the types of a binary. The first one reads all of its DWARF.
#pragma once

#include "types/source_type.h"

// Every named struct, class and union, once.
GPtrArray *type_index_records(struct type_reader *reader);
// The records whose name is that of name, ignoring scopes and template arguments; or NULL.
GPtrArray *type_index_namesakes(struct type_reader *reader, const char *name);
// The definition of a type that is only declared, if there is exactly one; otherwise type.
struct source_type *source_type_complete(struct source_type *type);
// Adds the records of reader that a pointer to type may really point at: those that begin with
// one, or with the same fields.
void type_index_add_extensions(struct type_reader *reader, struct source_type *type,
                               GPtrArray *extensions);
