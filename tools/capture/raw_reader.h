// The parts of reading one raw capture into a catalog.
#pragma once

#include "capture/catalog.h"
#include "capture/raw_file.h"
#include "layout/objc_class.h"

struct raw_class_reading {
	const struct raw_class *record;
	GArray *ivars; // struct objc_ivar
	const struct type *type;
	const struct typing *typings[2]; // without and with extra bytes
};

struct raw_reader {
	struct catalog *catalog;
	struct raw_file *file;
	struct process *process;
	GHashTable *modules; // id to struct module
	GHashTable *classes; // number to struct raw_class_reading
	GArray *path;        // uint32_t; scratch
};

// Adds one process, or on failure none.
bool raw_read(struct catalog *catalog, struct raw_file *file, GError **error);

// Fills modules and classes from the loaded file.
bool raw_notes_read(struct raw_reader *reader, GError **error);
void raw_class_reading_free(void *class);
// The typing of a class's objects; NULL when there is no such class.
const struct typing *raw_notes_typing(struct raw_reader *reader, uint32_t number, uint64_t payload);

// The catalog's stack for a node of the loaded file.
bool raw_stack_of(struct raw_reader *reader, uint32_t node, uint32_t *stack, GError **error);

// Loads the file and fills the process's buckets.
bool raw_buckets_read(struct raw_reader *reader, GError **error);
