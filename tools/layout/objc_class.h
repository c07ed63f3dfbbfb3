// The layout of an Objective-C class, from what its runtime knows.
#pragma once

#include "model/profile.h"

struct objc_ivar {
	const char *name;
	const char *encoding; // as the runtime gives it; any text is safe
	uint32_t offset;
};

// Adds a TYPE_OBJC_CLASS, and the structs among its ivars. The ivars are the class's own, in the
// runtime's order. The superclass is NULL for a root class. Strings are copied.
struct type *objc_class_add(struct profile *profile, const char *name, uint64_t instance_bytes,
                            const struct type *superclass, const struct objc_ivar *ivars,
                            size_t ivar_count);

// NULL for a root class.
const struct type *objc_class_superclass(const struct type *class);
