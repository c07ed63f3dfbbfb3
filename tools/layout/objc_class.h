// The layout of an Objective-C class, from what its runtime knows.
#pragma once

#include "model/profile.h"

// The name of a closure's class, before that of the function that made it.
#define OBJC_CLOSURE_PREFIX "block in "

struct objc_ivar {
	const char *name;
	const char *encoding; // as the runtime gives it; any text is safe
	uint32_t offset;
	// Those of its declared type, also for a bitfield; 0 where the runtime does not say.
	uint32_t bytes;
	uint32_t alignment;
	bool is_weak;
	bool placed_by_runtime; // as in the GNUstep 2 ABI, whose encodings do not mark bitfields
};

// Adds a TYPE_OBJC_CLASS, and the structs among its ivars. The ivars are the class's own, in the
// runtime's order. The superclass is NULL for a root class. Strings are copied.
struct type *objc_class_add(struct profile *profile, const char *name, uint64_t instance_bytes,
                            const struct type *superclass, const struct objc_ivar *ivars,
                            size_t ivar_count);

// Tells a class of the GNUstep 2 ABI the widths of its bitfields: one for each member, or 0.
// Nothing changes unless they account for its offsets.
void objc_class_set_widths(struct profile *profile, struct type *class, const uint32_t *widths);

// Whether it stands for what the runtime allocates to associate objects with those of a class.
static inline bool objc_class_is_association(const struct type *type)
{
	return type->kind == TYPE_OBJC_CLASS && type->size == 0;
}

// NULL for a root class.
const struct type *objc_class_superclass(const struct type *class);
