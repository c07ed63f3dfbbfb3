// The Objective-C classes that have had instances, each described once in the capture.
#pragma once

#include "agent/ledger/ledger.h"
#include "agent/objc/taggable.h"

// Only calls that take no lock and run no +initialize, given a class that has an instance.
struct objc_runtime {
	const char *(*class_getName)(const void *class);
	size_t (*class_getInstanceSize)(const void *class);
	const void *(*class_getSuperclass)(const void *class);
	const void **(*class_copyIvarList)(const void *class, unsigned *count);
	const char *(*ivar_getName)(const void *ivar);
	const char *(*ivar_getTypeEncoding)(const void *ivar);
	ptrdiff_t (*ivar_getOffset)(const void *ivar);
	unsigned char (*class_isMetaClass)(const void *class);
	bool has_sized_ivars;
};

INTERNAL struct objc_runtime objc_runtime;

// A block in the language's sense, as clang's Block ABI lays it out. What it captured follows.
struct closure {
	const void *isa;
	int flags;
	int reserved;
	const void *invoke;
	const struct {
		unsigned long reserved;
		unsigned long bytes;
	} * descriptor;
};

struct known_class {
	const void *class; // or a closure's code, or an association_key
	uint32_t number;
	uint32_t note;
	size_t instance_bytes;
	struct value_layout value;
};

// NULL if it cannot be described. Calls the runtime and the host's allocator, so no ledger may be
// entered.
const struct known_class *class_describe(const void *class);
// The same for the closures that have this one's code.
const struct known_class *class_describe_closure(const void *closure);
// The same for what the runtime allocates to associate objects with the instances of a class.
const struct known_class *class_describe_association(const void *owner);

ALWAYS_INLINE const void *association_key(const void *owner)
{
	return (const char *)owner + 1;
}

// libobjc2 keeps an object's associations in a hidden subclass, made for that object alone. Any
// other class that is no metaclass stands for itself.
const void *class_behind_hidden(const void *class);

void class_count_zone_object(const struct known_class *known);

ALWAYS_INLINE const struct known_class **class_cache_slot(struct ledger *ledger, const void *class)
{
	return &ledger->classes[(hash_word(class) >> 40) % COUNT_OF(ledger->classes)];
}
