// Objective-C methods, from the static metadata of the GCC runtime's ABI.
#pragma once

#include "binary/image.h"

struct objc_method {
	struct extent extent;
	char *name; // "-[Class selector:]"
};

// The struct objc_method of each. The array owns the names.
GArray *objc_methods_read(struct image *image);
