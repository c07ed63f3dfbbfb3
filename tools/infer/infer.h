// Gives buckets their types.
#pragma once

#include "model/profile.h"

// binaries maps each module that was opened to its struct binary, with its locations named.
// Once *stop is set, it leaves the rest of the buckets without a type. stop may be NULL.
void infer_typings(struct profile *profile, GHashTable *binaries, const gint *stop);
