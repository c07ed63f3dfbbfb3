// One description for C, C++ and Objective-C types, whichever source it came from.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum type_kind {
	TYPE_SCALAR, // also pointers, enums and anything opaque: no members, no padding
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_OBJC_CLASS,
};

enum member_role {
	MEMBER_FIELD,
	MEMBER_BASE,    // a C++ base class, or the Objective-C superclass
	MEMBER_VTABLE,  // also isa
	MEMBER_FLEXIBLE // the tail: T x[], T x[0], or T x[1] used as one
};

struct member {
	const char *name;        // NULL when anonymous
	const char *declaration; // as in source, without the semicolon: "char name[3]", "int f:1"
	enum member_role role;
	uint64_t offset_bits;
	uint64_t size_bits;  // of all elements
	uint32_t unit_bytes; // a bitfield's declared type; 0 for other members
	uint32_t alignment;
	// The struct, union or class that it is, or is an array of; otherwise NULL.
	const struct type *type;
	uint64_t elements; // 1 unless an array
};

struct type {
	const char *name; // without the struct keyword: "rec", "std::_List_node<int>", "JZBoy"
	enum type_kind kind;
	uint64_t size; // sizeof, or class_getInstanceSize
	uint32_t alignment;
	bool packed;
	bool library; // declared by the system or a library, so not the user's to reorder
	const char *file;
	uint32_t line;
	GArray *members; // struct member, by offset
};
