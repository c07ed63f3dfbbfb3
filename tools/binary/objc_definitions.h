// The Objective-C classes and categories of an ELF file, from the metadata that its runtime loads.
#pragma once

#include "binary/image.h"

enum objc_abi {
	OBJC_ABI_GCC, // ObjFW and GNUstep 1 extend it
	OBJC_ABI_GNUSTEP2,
};

struct objc_definition {
	enum objc_abi abi;
	const char *class_name;
	const char *category; // NULL for the class itself
	// The addresses of lists, whose form depends on the ABI; 0 for none.
	uint64_t instance_methods;
	uint64_t class_methods;

	// Only of a class.
	uint64_t ivars;
	const char *superclass; // NULL for a root class
	int64_t instance_bytes; // not positive if the runtime is to add the superclass's
};

// The struct objc_definition of each, symbols or not. The strings are the image's.
GArray *objc_definitions_read(struct image *image);
