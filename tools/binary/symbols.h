// What symbol tables and Objective-C metadata name.
#pragma once

#include "binary/image.h"

struct symbol {
	struct extent extent;
	const char *name;  // as the linker knows it
	const char *alias; // another name at that address, or NULL
};

struct symbols {
	GArray *functions; // struct symbol, for extents_find; one name for each address
	GArray *objects;   // the same for variables and vtables
	GStringChunk *strings;
	bool complete; // there was a full table, not only the exported names
};

// Either file may be NULL. They must outlive the result.
struct symbols *symbols_read(const struct elf_file *binary, const struct elf_file *debug_file,
                             struct image *image);
void symbols_free(struct symbols *symbols);

// C++ and Rust names are demangled, without parameters. Versions and clone suffixes are dropped.
char *symbol_readable_name(const char *name);
bool symbol_is_mangled(const char *name);
// patterns ends with NULL; each may have * and ?.
bool symbol_matches(const char *name, const char *const *patterns);
// Whether the compiler or linker has merged unrelated functions with the same code into this one.
bool symbol_is_folded(const struct symbol *symbol);
