// The classes of binaries as a profile: one process, with a bucket for each class.
#pragma once

#include "classes/class_list.h"
#include "classes/heap_text.h"

struct audit_options {
	const char *architecture;       // of fat files; NULL for the best
	const struct heap_text *counts; // NULL for one object of each class
};

// The paths, of files and folders, end with NULL.
struct profile *audit_files(const char *const *paths, struct audit_options options, GError **error);
