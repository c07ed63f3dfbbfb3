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
};

INTERNAL struct objc_runtime objc_runtime;

struct known_class {
	const void *class;
	uint32_t number;
	uint32_t note;
	size_t instance_bytes;
	struct value_layout value;
};

// NULL if it cannot be described. Calls the runtime and the host's allocator, so no ledger may be
// entered.
const struct known_class *class_describe(const void *class);

void class_count_zone_object(const struct known_class *known);

ALWAYS_INLINE const struct known_class **class_cache_slot(struct ledger *ledger, const void *class)
{
	return &ledger->classes[(hash_word(class) >> 40) % COUNT_OF(ledger->classes)];
}
