// Names and types, read from the profiled program's own files. A resolver keeps those files open
// and remembers what it has read, so a later profile of the same program costs only what is new.
// A profile does not depend on the resolver afterwards. Use one from one thread at a time.
#pragma once

#include "binary/binary.h"

struct resolver;

// The strings of the options must outlive the result.
struct resolver *resolver_new(const struct locate_options *options);
// One that lives while the program runs. Its binaries keep their names if they are written over.
struct resolver *resolver_new_lasting(const struct locate_options *options);
void resolver_free(struct resolver *resolver);
typedef struct resolver Resolver;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Resolver, resolver_free)

// Gives frames to each location that has none, and sets the symbols and warning of its module.
// A file that is missing, rebuilt or damaged is not an error: its frames have no function.
void resolver_name(struct resolver *resolver, struct profile *profile);
// The same, and types the buckets allocated there. Where the options say where to look, it also
// completes the names and types of a finished capture. Call it after loading all processes.
void resolver_resolve(struct resolver *resolver, struct profile *profile);
// Reads what resolving this profile needs, on the calling thread alone, until *stop is set.
void resolver_prepare(struct resolver *resolver, struct profile *profile, const gint *stop);

// Opened on demand. Valid until the next profile is named or resolved.
struct binary *resolver_binary(struct resolver *resolver, const struct profile *profile,
                               const struct module *module);
// Whether any file below that folder of the options has been used.
bool resolver_has_used(const struct resolver *resolver, const char *folder);
