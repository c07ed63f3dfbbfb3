// What the program's own files say of the addresses in a process: variables, vtables and types.
#pragma once

#include "resolve/resolver.h"

struct globals;
struct source_type;

struct global {
	const char *name;           // NULL if the address is in no module's data
	const struct type *type;    // of the variable or its elements; NULL if unknown or a scalar
	const char *target;         // the type that a pointer variable points at, or NULL
	uint64_t offset;            // into that type
	struct source_type *source; // the same as debug info has it, also for a pointer; or NULL
};

// The mappings, of struct mapping, are the process's, and must outlive the result.
struct globals *globals_new(struct resolver *resolver, struct profile *profile,
                            const GArray *mappings);
void globals_free(struct globals *globals);

// The strings are the profile's.
struct global globals_at(struct globals *globals, uint64_t address);
// The class of that size whose objects begin with this pointer; or NULL.
const struct type *globals_class(struct globals *globals, uint64_t vtable_pointer, uint64_t size);
// The same for any size. Where neither debug info nor a destructor tells the size, it is 0.
const struct type *globals_any_class(struct globals *globals, uint64_t vtable_pointer,
                                     struct source_type **source);
const struct type *globals_layout(struct globals *globals, struct source_type *source);
// The one record of that name and size; or NULL.
const struct type *globals_type(struct globals *globals, const char *name, uint64_t size);
// "char", for blocks of text.
const struct type *globals_text_type(struct globals *globals);
