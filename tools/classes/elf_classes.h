// The classes of an ELF program, shared library or object, for the GCC or the GNUstep 2 ABI.
#pragma once

#include "classes/class_list.h"

// The error does not name the file.
bool elf_classes_read(struct class_list *list, const char *path, GError **error);
