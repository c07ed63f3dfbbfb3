// Names for the members of an order, and the command that applies it to source code.
#pragma once

#include "layout/reorder.h"

// An anonymous struct or union goes by the first name inside it.
const char *order_member_name(const struct member *member);
// The same, saying so. The caller frees it.
char *order_member_label(const struct member *member);
// "shop.h:12", or NULL. The caller frees it.
char *order_member_place(const struct member *member);

// Why clang-reorder-fields cannot be trusted with a type that the reorderer has made, as a clause;
// NULL if it can. It is "" where there is nothing to explain, as for Objective-C.
const char *order_command_obstacle(const struct type *reordered);

// Quoted for a shell; NULL if there is an obstacle. The caller frees it.
char *order_command(const struct type *reordered);

// What to check before reordering the type, in sentences; may be "". The caller frees it.
char *order_caution(const struct type *type, bool has_command);
