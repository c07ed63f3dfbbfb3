// Polymorphic classes, read from the vtables and type_info objects of the Itanium C++ ABI.
#pragma once

#include "code/code.h"
#include "code/value.h"

struct rtti_class {
	struct code *code;
	const char *name;   // mangled; NULL for no class
	uint64_t vtable;    // 0 if another module has it
	uint64_t type_info; // 0 if unknown
};

// The class whose complete objects begin with this pointer.
struct rtti_class rtti_class_of(struct code *code, struct value vtable_pointer);
bool rtti_derives(const struct rtti_class *derived, const struct rtti_class *base);
// NULL if the name cannot be read. The caller frees it.
char *rtti_readable_name(const struct rtti_class *class);
// What the deleting destructor passes to operator delete; 0 if it does not say.
uint64_t rtti_class_bytes(const struct rtti_class *class);
