// Everything that can be read about one module. What is missing is empty, or NULL where marked.
// A binary belongs to no profile, and may serve one after another.
#pragma once

#include "binary/scopes.h"
#include "binary/symbols.h"
#include "model/profile.h"

struct binary {
	struct search search;
	enum module_symbols quality;  // SYMBOLS_UNREAD until it is open
	struct elf_file *file;        // or NULL
	struct elf_file *debug_file;  // a separate one, or NULL
	struct elf_file *symbol_file; // from .gnu_debugdata, or NULL
	struct elf_file *shared_file; // from dwz, or NULL
	Dwarf *dwarf;                 // or NULL
	Dwarf *shared_dwarf;          // or NULL
	struct split_units *split;    // NULL unless the functions and types of dwarf can be read
	struct image *image;
	struct symbols *symbols;
	struct scopes *scopes;
	GHashTable *return_addresses; // of the calls named so far -> struct call_frames
	bool is_system_library;
	GHashTable *named_units; // the set of those with such a call, in a system library
	GHashTable *parents;     // for die_parent
	GHashTable *names;       // symbol name -> readable name
	GStringChunk *strings;
	void *decoded; // what a higher layer has made of the code, kept for the next profile; or
	               // NULL
	GDestroyNotify free_decoded;
};

// The options must outlive the result.
struct binary *binary_new(const struct module *module, uint64_t first_use_unix_ns,
                          const struct locate_options *options);
bool binary_path_is_system_library(const char *path);
// Call it once, from any thread, before anything else.
void binary_open(struct binary *binary);
void binary_free(struct binary *binary);
// Whether its files were not found, or can no longer be trusted to be the module's.
bool binary_is_outdated(const struct binary *binary);
