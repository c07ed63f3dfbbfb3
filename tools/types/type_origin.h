// Tells the program's own types from those that its author cannot edit.
#pragma once

#include "binary/binary.h"

struct type_origins;

struct type_origins *type_origins_new(struct binary *binary);
void type_origins_free(struct type_origins *origins);
// name_die is the typedef of an anonymous type, and otherwise the type.
bool type_origin_is_library(struct type_origins *origins, Dwarf_Die *type, Dwarf_Die *name_die);
