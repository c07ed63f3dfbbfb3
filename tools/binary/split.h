// Split DWARF. The binary has a skeleton of each unit, with its lines and addresses. Its functions
// and types are in a .dwo file, or in a .dwp package of those.
#pragma once

#include "binary/locate.h"

struct split_units;

// The skeletons are in the DWARF of owner. All three must outlive the result.
struct split_units *split_units_new(struct search *search, const struct elf_file *owner,
                                    Dwarf *dwarf);
void split_units_free(struct split_units *units);
// Whether one of the files that they are read from is.
bool split_units_are_overwritten(const struct split_units *units);

// The Dwarf_Die of the compile unit that a skeleton stands for, then those of its type units.
// NULL for an ordinary unit. Empty, after a warning in the search, where they cannot be read.
GArray *split_units_of(struct split_units *units, Dwarf_Die *skeleton);
// Follows a type signature into the part of a package that another unit brought. May return NULL.
Dwarf_Die *split_follow_signature(Dwarf_Attribute *reference, Dwarf_Die *result);
