// The containers of Rust and Qt allocate through code that sees only bytes, and keep only an
// untyped pointer. The generic functions further up the stack say what the block is for.
#pragma once

#include "code/code_set.h"

enum container_kind {
	CONTAINER_NONE,
	CONTAINER_BOX,          // one object
	CONTAINER_VEC,          // elements, and nothing else
	CONTAINER_SHARED_SLICE, // two counts, then elements
	CONTAINER_HASH_TABLE, // hashbrown's buckets, then a control byte for each and a group more
	CONTAINER_QT_ARRAY,   // a QArrayData, then elements
	CONTAINER_QT_LIST,    // a header, then a word for each element
};

// What the blocks of one stack are for.
struct container {
	enum container_kind kind;
	const char *function; // the one that told
	// Both NULL if merged code leaves the element in doubt.
	struct source_type *element;
	const struct fixed_element *fixed; // an element that needs no debug info
	uint64_t header_bytes;             // before any alignment
};

struct fixed_element {
	const char *name;
	uint64_t bytes;
};

struct containers;

struct containers *containers_new(const struct profile *profile, struct code_set *codes);
void containers_free(struct containers *containers);
struct container containers_find(struct containers *containers, uint32_t stack);
