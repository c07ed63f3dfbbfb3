// The safe member order that makes a C, C++, Rust or Objective-C type smallest.
#pragma once

#include "layout/layout.h"

// The type as it would be with its own members, its bases' and its nested structs' in their best
// order; the type itself when no safe order is smaller. The result lives as long as the layouts.
const struct type *reorder_best(struct layouts *layouts, const struct type *type);

// The same when only its own members move.
const struct type *reorder_alone(struct layouts *layouts, const struct type *type);

// The types inside reorder_best() whose own members move, innermost first: const struct type.
// The caller frees the array.
GPtrArray *reorder_changed_types(struct layouts *layouts, const struct type *type);

// One line of an order.
struct order_step {
	struct member member; // with its new offset
	uint32_t was;         // its place among the type's own members now
	bool moved;           // the fewest members that have to move are marked
	bool has_attribute;   // alignas or [[no_unique_address]]
};

// struct order_step for each of its own members. Only for a type that these functions have made.
const GArray *reorder_steps(const struct type *reordered);

// Whether placing the members in order gives the type's real offsets. If not, it is left alone.
bool reorder_is_predictable(const struct type *type);

struct member_edit {
	uint32_t index; // in the type's members
	enum {
		EDIT_DROP,
		EDIT_NARROW,
		EDIT_MOVE_OUT, // one new pointer replaces all such members together
	} kind;
	uint32_t bytes; // to narrow it to
};

// The size of the type after those edits to its own members, in its best order; never more than
// that of reorder_best(). A member has at most one edit.
uint64_t reorder_edited_bytes(struct layouts *layouts, const struct type *type,
                              const struct member_edit *edits, size_t count);

// The instance size if every ivar outside the libraries came from a synthesized property, which
// clang sorts by size.
uint64_t reorder_synthesized_bytes(const struct type *class);

// The names of the class's own ivars in that order, with commas; NULL if they are in it already, or
// if one is a bitfield. The caller frees it.
char *reorder_synthesized_order(const struct type *class);
