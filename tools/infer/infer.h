// Gives buckets their types.
#pragma once

#include "model/profile.h"

// binaries maps each module that was opened to its struct binary, with its locations named.
void infer_typings(struct profile *profile, GHashTable *binaries);
