// Names for the members of an order, and the command that applies it to source code.
#pragma once

#include "layout/reorder.h"

#define ORDER_NOTE \
	"Check first that nothing relies on the order: initializers, casts, files or an ABI."
#define ORDER_CXX_NOTE "Members are initialized in the new order, so check those that read another."
#define ORDER_COMMAND_NOTE \
	"The command needs one member to a declaration. Run it once, and add every source file " \
	"that initializes the type."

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
