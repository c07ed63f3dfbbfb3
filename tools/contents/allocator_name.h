// Which allocator a process has, judged from outside.
#pragma once

#include "process/memory.h"
#include "resolve/resolver.h"

// One that the process has beside glibc's or in its place, by the name of a library or by the
// program's own symbols; or NULL.
const char *allocator_name_other(struct resolver *resolver, const struct profile *profile,
                                 const struct memory *memory);
// "2.36"; NULL unless libc is glibc's shared library. The caller frees it.
char *allocator_glibc_version(const struct memory *memory);
