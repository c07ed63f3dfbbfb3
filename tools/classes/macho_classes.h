// The class list of one architecture of a Mach-O file.
#pragma once

#include "classes/byte_range.h"
#include "classes/class_list.h"

// The error does not name the file.
bool macho_classes_read(struct class_list *list, struct byte_range bytes, GError **error);
