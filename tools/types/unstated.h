// Works out what DWARF leaves unsaid about a record, from the offsets and the size that it gives.
#pragma once

#include "model/profile.h"

// Takes the members in the order of declaration, without virtual bases. Sizes those that are not
// described or take no room, and sorts them by offset.
void unstated_sizes(struct type *type, bool is_polymorphic);

// Sets the alignment, and whether the type is packed.
void unstated_packing(struct type *type);

// Gives a class with virtual bases its vtable pointer, if DWARF has left that to one of them.
void unstated_vtable(struct profile *profile, struct type *type);

// Appends the virtual bases (struct member), given in the order of the inheritance graph. A base
// that is not described may have more of them.
void unstated_virtual_bases(struct profile *profile, struct type *type, GArray *bases,
                            bool may_have_more);
