// Adds to a profile what it does not hold yet. Each function returns the one copy.
#pragma once

#include "base/word_map.h"
#include "model/profile.h"

struct catalog {
	struct profile *profile;
	GHashTable *modules;
	GHashTable *locations;
	struct word_map stacks;
	GHashTable *types;
	GHashTable *classes; // as the runtime described them
	GHashTable *typings;
	// The raw captures that forked children continue, and the latest reading of each.
	GPtrArray *origins;
	GHashTable *latest_origins;
	size_t lent_buckets;
	GArray *key; // uint64_t; scratch
};

struct catalog catalog_new(void);
// Leaves the profile alive.
void catalog_clear(struct catalog *catalog);
// Takes back the processes from that index on, which could not be read.
void catalog_drop_processes(struct catalog *catalog, guint first);

struct module *catalog_module(struct catalog *catalog, const char *path, const char *build_id,
                              enum module_symbols symbols);
// The location's module is the catalog's own. Its frames, if any, are copied.
uint32_t catalog_location(struct catalog *catalog, const struct location *location);
uint32_t catalog_stack(struct catalog *catalog, uint32_t caller, uint32_t location);
// The typing's types are the catalog's own. Takes over its candidates.
const struct typing *catalog_typing(struct catalog *catalog, struct typing typing);
// The value that a table holds for the scratch key, which is then emptied.
uintptr_t *catalog_slot(struct catalog *catalog, GHashTable *table);

// Moves the processes of a finished capture into the catalog, and frees the rest.
void catalog_import(struct catalog *catalog, struct profile *source);
