// Finds the binaries in what a user names: files, fat files, static libraries and folders.
#pragma once

#include "classes/class_list.h"

// The architectures that are read, the preferred first; ends with NULL.
extern const char *const architecture_names[];

enum binary_format {
	BINARY_NONE,
	BINARY_MACHO, // thin, fat or a static library; also a folder such as Shop.app
	BINARY_ELF,
};

// By its first bytes, or a folder's name.
enum binary_format class_files_format(const char *path);

// The architecture picks the part of a fat file; NULL for the best. What a folder holds that is
// passed over is named in skipped.
bool class_files_read(struct class_list *list, const char *path, const char *architecture,
                      GPtrArray *skipped, GError **error);
