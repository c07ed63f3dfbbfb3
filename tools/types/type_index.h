// The entries of all the named structs, classes and unions of a binary. It takes a pass over all
// of the DWARF to make.
#pragma once

#include "binary/binary.h"

struct indexed_record {
	Dwarf_Die die; // the record, or the typedef that names it
	const char *name;
	uint64_t size;
	uint64_t line;
};

struct type_index {
	GPtrArray *records; // struct indexed_record: each once, however many units describe it
	GHashTable *names;  // name without scope or template arguments -> GPtrArray of them
};

// For tables of names. Those of templates may have thousands of characters.
guint type_name_hash(const void *name);

struct type_index *type_index_new(struct binary *binary);
void type_index_free(struct type_index *index);
// The records whose name is that of name, ignoring scopes and template arguments; or NULL.
GPtrArray *type_index_namesakes(const struct type_index *index, const char *name);
