// The member order that makes a C, C++ or Objective-C type smallest.
#pragma once

#include "layout/layout.h"

// The type as it would be with its own members, its bases' and its nested structs' in their best
// order; the type itself when no order is smaller. Vtable pointers, bases, flexible tails and
// library types stay as they are. The result lives as long as the layouts.
const struct type *reorder_best(struct layouts *layouts, const struct type *type);

// The types inside reorder_best() whose own declaration changes, innermost first:
// const struct type. The caller frees the array.
GPtrArray *reorder_changed_types(struct layouts *layouts, const struct type *type);

// Whether placing the members in order gives the type's real offsets. If not, it is left alone.
bool reorder_is_predictable(const struct type *type);

// The instance size if every ivar outside the libraries came from a synthesized property, which
// clang sorts by size.
uint64_t reorder_synthesized_bytes(const struct type *class);

// The names of the class's own ivars in that order, with commas. The caller frees it.
char *reorder_synthesized_order(const struct type *class);

// Source text for the type's data members, in the order they have. The caller frees it.
char *reorder_declaration(const struct type *type);
