// Writes types back as C or C++ source. The caller frees the results.
#pragma once

#include "types/source_type.h"

// "char name[3]", "int flag:1", "union { int a; float b; }", or the name of a base class.
char *declare_member(struct type_reader *reader, Dwarf_Die *member);
// "rec", "std::vector<int>", "rec *": with its scope, without a keyword.
char *declare_type_name(struct source_type *type);
