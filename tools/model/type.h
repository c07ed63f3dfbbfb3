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

// What a member holds, or each element of an array.
enum value_kind {
	VALUE_OTHER, // a record, or not known
	VALUE_SIGNED,
	VALUE_UNSIGNED,
	VALUE_BOOL,
	VALUE_ENUM,
	VALUE_FLOAT,
	VALUE_POINTER, // also a reference or an Objective-C object
};

enum type_language {
	LANGUAGE_UNKNOWN, // no debug info says, or the capture is older than these facts
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_GNUSTEP2, // Objective-C whose ivars libobjc2 places as it loads the class
	LANGUAGE_OTHER,
};

enum size_source {
	SIZE_OF_RUN, // debug info, or the runtime
	SIZE_LISTED, // the class list of a binary
	SIZE_HIDDEN, // the same, but a superclass from elsewhere, or Swift, may make it larger
};

struct member {
	const char *name;        // NULL when anonymous
	const char *declaration; // as in source, without the semicolon: "char name[3]", "int f:1"
	enum member_role role;
	uint64_t offset_bits;
	uint64_t size_bits;  // of all elements; 0 for an empty class that takes no room
	uint32_t unit_bytes; // a bitfield's declared type; 0 for other members
	uint32_t alignment;  // where debug info does not say, the strictest that it may have
	// The struct, union or class that it is, or is an array of; otherwise NULL.
	const struct type *type;
	uint64_t elements; // 1 unless an array

	// From here on, 0 where it is not known.
	enum value_kind value;
	const char *target; // the name of the type that a pointer points at; NULL for void
	const char *file;
	uint32_t line;
	uint32_t position;   // in the order in which the compiler places members; ties go by offset
	uint8_t access;      // equal for members under the same kind of C++ access label
	bool has_alignas;    // or another attribute that sets its alignment
	bool is_undescribed; // a class that only another library describes; its size is an upper
	                     // bound
};

struct type {
	const char *name; // without the struct keyword: "rec", "std::_List_node<int>", "JZBoy"
	enum type_kind kind;
	uint64_t size; // sizeof, or class_getInstanceSize
	uint32_t alignment;
	bool packed;
	bool by_offset; // it stands for blocks without a type, and its members are their words
	bool library;   // declared by the system or a library, so not the user's to reorder
	const char *file;
	uint32_t line;
	GArray *members; // struct member, by offset

	// From here on, 0 where it is not known.
	enum type_language language;
	bool lends_tail;     // it is not plain old data, so a subclass may use its tail padding
	bool has_destructor; // one that does something, its members' included
	bool is_irregular;   // compilers differ on how to lay it out, or choose its order
	bool has_alignas;
	const char *tag;  // what names it alone in source: "::app::rec". A template has none.
	const char *unit; // a source file that is compiled with it
	enum size_source size_source;
	// Where Apple's runtime has moved a class's ivars to, past those of a superclass that the
	// compiler did not see. No order can use the bytes before.
	uint64_t slid_start;
};
