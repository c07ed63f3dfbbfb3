// Everything that can be read about one module. What is missing is empty, or NULL where marked.
#pragma once

#include "binary/locate.h"
#include "binary/scopes.h"
#include "binary/symbols.h"

struct binary {
	struct module *module;
	uint64_t first_use_unix_ns;   // when the first process that ran it started
	struct elf_file *file;        // or NULL
	struct elf_file *debug_file;  // a separate one, or NULL
	struct elf_file *shared_file; // from dwz, or NULL
	Dwarf *dwarf;                 // or NULL
	Dwarf *shared_dwarf;          // or NULL
	struct image *image;
	struct symbols *symbols;
	struct scopes *scopes;
	GHashTable *return_addresses; // of the locations named so far
	bool is_system_library;
	GHashTable *parents; // for die_parent
	GHashTable *names;   // symbol name or function entry -> readable name in the profile
};

struct binary *binary_new(struct module *module, uint64_t first_use_unix_ns);
// Call it once, from any thread, before anything else. Also sets module->symbols.
void binary_open(struct binary *binary, const struct locate_options *options);
void binary_free(struct binary *binary);

// Sets the frames and function address of a location in this binary.
void binary_name_location(struct binary *binary, struct profile *profile,
                          struct location *location);
