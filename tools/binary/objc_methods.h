// Objective-C methods, from the metadata of an ELF file.
#pragma once

#include "binary/image.h"

struct objc_method {
	struct extent extent;
	char *name; // "-[Class selector:]"
};

// The struct objc_method of each. The array owns the names.
GArray *objc_methods_read(struct image *image);
