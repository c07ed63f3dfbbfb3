// What a function's name says about whether it only passes allocations on.
#pragma once

#include "model/profile.h"

// It only calls constructors, and allocates on behalf of dlopen and of threads.
bool wrapper_is_loader(const struct module *module);
// The allocation plumbing of languages and their runtimes.
bool wrapper_is_known(const struct module *module, const struct frame *frame);
// Named like an allocator: weaker evidence from the call tree will do.
bool wrapper_is_likely(const struct frame *frame);
// "x_" for x_malloc, x_calloc and x_realloc; otherwise NULL. The caller frees it.
char *wrapper_family(const struct frame *frame);
// main and Objective-C methods are sites, whatever the call tree says.
bool wrapper_is_unlikely(const struct frame *frame);
// Whether --fold NAME means this frame. NAME is a function, with or without its parameters and
// with wildcards, or a module, or module+offset.
bool wrapper_is_named(const char *name, const struct module *module, const char *call_name);
