// The types of one binary's DWARF, without typedefs and qualifiers. NULL stands for void.
#pragma once

#include "types/type_index.h"

struct type_reader {
	struct binary *binary;
	struct type_origins *origins;
	GHashTable *types;      // entry -> struct source_type
	GHashTable *of_owners;  // entry of a variable, member or function -> its type, or NULL
	GHashTable *extensions; // struct source_type -> GPtrArray of them
	// All NULL until needed, as they take a pass over all of the DWARF.
	GPtrArray *records; // struct source_type: each named struct, class and union, once
	struct type_index *index;
	// The name of a first field, or of a type at offset 0 -> GArray of the records that have it
	GHashTable *beginnings;
};

struct source_type {
	struct type_reader *reader;
	Dwarf_Die die;
	Dwarf_Die name_die; // the typedef of an anonymous type; otherwise die
	const char *name;   // without scope; may be NULL
	int tag;
	uint64_t size;  // 0 when it is only declared, and for an array without a bound
	GArray *fields; // NULL until source_type_fields
	struct source_type *definition; // NULL until source_type_complete
	struct source_type *inner;      // pointed at, or an element; valid if inner_is_read
	struct source_type *stored;     // if it is only room for another type
	uint32_t line;                  // where a record is declared
	bool inner_is_read;
	bool is_declaration; // of a record
	bool is_library;     // valid if owner_is_known
	bool owner_is_known;
	bool visiting; // guards against damaged DWARF in which a type contains itself
};

// A data member or a base class.
struct field {
	Dwarf_Die die;
	const char *name;
	const char *variant;      // of a Rust enum; NULL for its tag, and in other types
	struct source_type *type; // never NULL
	uint64_t offset_bits;     // meaningless for a virtual base
	uint32_t bits;            // 0 unless it is a bitfield
	bool is_base;
	bool is_virtual;
};

struct type_reader *type_reader_new(struct binary *binary);
void type_reader_free(struct type_reader *reader);
const struct type_index *type_reader_index(struct type_reader *reader);

struct source_type *source_type_from(struct type_reader *reader, Dwarf_Die *die);
// The type of a variable, member or function result.
struct source_type *source_type_of(struct type_reader *reader, Dwarf_Die *owner);
// The definition of a type that is only declared, if there is exactly one; otherwise type.
struct source_type *source_type_complete(struct source_type *type);
// What a pointer or reference points at; NULL for any other type.
struct source_type *source_type_pointee(struct source_type *type);
// Without its array dimensions.
struct source_type *source_type_element(struct source_type *type);
// The first type that a template was given. type may be NULL.
struct source_type *source_type_argument(struct source_type *type);
// struct field, in the order of declaration.
GArray *source_type_fields(struct source_type *type);
// The last field if it is T x[], T x[0] or T x[1], also through a nested struct; else NULL.
struct source_type *source_type_tail(struct source_type *type, uint64_t *offset);
// An array of one element or none that is the last field runs on past its end.
bool field_covers(const struct field *field, uint64_t offset, bool is_last);

bool source_type_is_pointer(const struct source_type *type);
bool source_type_is_record(const struct source_type *type);
bool source_type_is_rust(struct source_type *type);
bool source_type_is_flexible(struct source_type *type);
bool source_type_is_byte(const struct source_type *type);
bool source_type_is_polymorphic(struct source_type *type);
// Declared by the system, the language's library, or an installed library's own sources.
bool source_type_is_library(struct source_type *type);
// Also across compilation units and binaries.
bool source_type_equal(struct source_type *a, struct source_type *b);
// Whether an inner lies at offset in outer, or is outer.
bool source_type_holds(struct source_type *outer, uint64_t offset, struct source_type *inner);
bool source_type_derives(struct source_type *derived, struct source_type *base);
// type may be NULL.
bool source_type_is_constructed_by(const struct source_type *type, Dwarf_Die *routine);
