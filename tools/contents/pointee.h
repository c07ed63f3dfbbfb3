// What a pointer in a block or a variable may be taken to lead to, by the debug info.
#pragma once

#include "types/source_type.h"

struct pointee {
	struct source_type *type; // NULL if nothing is known
	const char *member;       // the pointer's name; or NULL
	bool is_in_library;       // a library's class keeps it, and means the type that it says
	bool is_array;            // as that class is a vector
	bool is_node;             // of a container, and so never an array
};

struct pointee pointee_at(struct source_type *holder, uint64_t offset);
// Whether a record that begins with the type, and is larger, has a size in that range.
bool pointee_may_be_larger(struct source_type *type, uint64_t least_bytes, uint64_t most_bytes);
