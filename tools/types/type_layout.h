// Turns DWARF types into the model's layouts.
#pragma once

#include "types/source_type.h"

struct type_layouts;

struct type_layouts *type_layouts_new(struct profile *profile);
void type_layouts_free(struct type_layouts *layouts);

// Owned by the profile. Equal types of different units and binaries give the same one.
const struct type *type_layout(struct type_layouts *layouts, struct source_type *source);
// A class of which only the name and size are known.
const struct type *type_layout_opaque(struct type_layouts *layouts, const char *name,
                                      uint64_t size);
