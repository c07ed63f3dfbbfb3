// The binaries that a process has mapped.
#pragma once

#include "model/profile.h"
#include "process/memory.h"

// Adds a module for each that the profile lacks, with the build id that it has in memory.
void loaded_add_modules(struct profile *profile, const struct memory *memory);
// The first mapping of a file whose name, without its folder, matches the pattern; or NULL.
const struct mapping *loaded_find(const struct memory *memory, const char *pattern);
// Up to a NUL; NULL if there is none soon. The caller frees it.
char *loaded_string(const struct memory *memory, uint64_t address);
