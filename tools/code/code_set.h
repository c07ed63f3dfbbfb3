// The code of all the binaries that a profile's stacks pass through.
#pragma once

#include "code/code.h"

// Decoded on demand, and kept with the binary.
struct code *code_of(struct binary *binary);

struct code_set;

// binaries maps each module that was opened to its struct binary.
struct code_set *code_set_new(GHashTable *binaries);
void code_set_free(struct code_set *set);
// NULL unless the location was named from a binary of the set.
struct code *code_set_at(struct code_set *set, const struct location *location);
