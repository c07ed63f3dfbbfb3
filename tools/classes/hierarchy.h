// Joins classes to their superclasses, across binaries, and lays them out as their runtime would.
#pragma once

#include "classes/class_list.h"

struct laid_out_class {
	const struct listed_class *listed;
	const struct type *type;
	uint8_t header_bytes; // that its runtime puts before each object
};

// Adds a type for each class. Returns a struct laid_out_class for each, in the list's order. A
// class that several binaries define alike is there once.
GArray *hierarchy_lay_out(struct profile *profile, const struct class_list *list, GError **error);
