// What a function's name says about whether it only passes allocations on.
#pragma once

#include "model/profile.h"

// It only calls constructors, and allocates on behalf of dlopen and of threads.
bool wrapper_is_loader(const struct module *module);
// The allocation plumbing of languages and their runtimes.
bool wrapper_is_known(const struct module *module, const struct frame *frame);
// The same for mmap.
bool wrapper_is_mapping_layer(const struct frame *frame);
// Named like an allocator: weaker evidence from the call tree will do.
bool wrapper_is_likely(const struct frame *frame);
// "x_" for x_malloc, x_calloc and x_realloc; otherwise NULL. The caller frees it.
char *wrapper_family(const struct frame *frame);
// Whether it is an Objective-C method.
bool wrapper_is_method(const struct frame *frame);

// What a function of an Objective-C runtime does.
enum runtime_work {
	RUNTIME_UNKNOWN,
	RUNTIME_ALLOCATES, // as malloc does
	RUNTIME_SENDS,     // a message
	RUNTIME_SERVES,    // makes what its caller asks for, such as an object or a weak reference
};
enum runtime_work wrapper_runtime_work(const struct frame *frame);

// Whether --fold NAME means this frame. NAME is a function, with or without its parameters and
// with wildcards, or a module as people write it, or module+offset.
bool wrapper_is_named(const char *name, const struct module *module, const char *call_name);
