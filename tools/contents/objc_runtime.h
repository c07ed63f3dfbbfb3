// Objective-C classes, read from the memory of a process: GCC's runtime, libobjc2's or ObjFW's.
#pragma once

#include "model/profile.h"
#include "process/memory.h"

struct objc_runtime;

// NULL if the process has loaded none.
struct objc_runtime *objc_runtime_new(struct profile *profile, const struct memory *memory);
void objc_runtime_free(struct objc_runtime *runtime);

// Whether the runtime or its Foundation puts that many bytes before an object.
bool objc_runtime_has_header(const struct objc_runtime *runtime, uint64_t bytes);
// ObjFW leaves stale bytes after the first word of a header.
bool objc_runtime_clears_headers(const struct objc_runtime *runtime);
// NULL unless a class lies at that address.
const struct type *objc_runtime_class(struct objc_runtime *runtime, uint64_t address);
