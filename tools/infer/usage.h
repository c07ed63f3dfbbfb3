// What one function does with the pointer that a call has just given it.
#pragma once

#include "code/machine.h"
#include "infer/rtti.h"

enum clue_kind {
	CLUE_ALLOCATOR, // a standard allocator's allocate, or make_unique
	CLUE_VARIABLE,
	CLUE_FIELD,
	CLUE_RESULT,
	CLUE_PARAMETER,
	CLUE_CONSTRUCTOR,
	CLUE_COPY,
};

// The code treats some part of the block as a type.
struct clue {
	struct source_type *type;
	int64_t offset;
	enum clue_kind kind;
	bool offset_unknown;
	bool conditional; // only on some paths
	// From a function that the block was passed to, which may see only its first member.
	bool second_hand;
	bool in_wrapper;           // a variable of a function that returns raw memory
	int level;                 // how deeply inlined the code is; a function's result is -1
	const char *name;          // of the variable or field; may be NULL
	struct source_type *owner; // of the field
	const char *function;
};

enum handover_kind {
	HANDOVER_NONE,
	HANDOVER_RESULT,
	HANDOVER_SECOND_RESULT, // in the second word of a record
	HANDOVER_ARGUMENT,      // stored through a pointer, as by posix_memalign
};

// How the block passes from a function to its caller.
struct handover {
	enum handover_kind kind;
	int argument;
	int64_t displacement; // from the argument
	int64_t offset;       // into the block
	bool offset_unknown;
	bool conditional; // the function may hand over something else
};

enum allocation_kind {
	ALLOCATION_OTHER,
	ALLOCATION_NEW,
	ALLOCATION_NEW_ARRAY,
	ALLOCATION_COUNTED, // takes a count and a size, like calloc
};

#define USAGE_ARGUMENTS 3
#define USAGE_MAPPED_BYTES 256

struct usage {
	struct code *code;
	GArray *clues;
	struct handover handover;
	struct rtti_class class; // the most derived one whose vtable pointer was stored at offset 0
	bool class_in_doubt;
	bool class_may_be_member;           // the first one of a struct
	int64_t reach;                      // the highest offset that is written, also by callees
	bool stored_at[USAGE_MAPPED_BYTES]; // where this function's own stores begin
	uint32_t index_stride; // of a store to one of the block's first elements, by index; or 0
	// The first pointer to a later part of the block that is stored in the block itself.
	int64_t inner_pointer_place;
	int64_t inner_pointer_target; // 0 when there is none
	bool stores_unknown;          // at offset 0, where it may be a vtable pointer
	bool retained;                // it also keeps a pointer to the block
	bool returns_other;           // its result is a pointer, but not to bytes
	bool is_merged;               // the call also stands for one that makes another type
	bool has_debug_info;
	bool makes_text; // libstdc++ itself is allocating the characters of a string or stream
	// The call that gave the block:
	uint64_t callee;
	enum allocation_kind allocation;
	struct value arguments[USAGE_ARGUMENTS];
};

// Where and how a function gets the block.
struct usage_key {
	struct code *code;
	uint64_t address;
	int64_t argument; // or minus the kind of result
	int64_t displacement;
	int64_t depth; // of calls from the function that received the block
};

// True if the usage is new, and so is for the caller to fill in. The code keeps it, so what was
// worked out while the program ran is not worked out again.
bool usages_intern(struct usage_key key, struct usage **usage);

// Whether the function asks for a size that its caller gave it, as a general allocator does.
bool usage_passes_size_on(const struct usage *usage);
