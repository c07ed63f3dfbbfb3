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
	const struct raw_reader *origin; // of the capture that a forked child continues
	struct process *process;         // NULL in an origin
	GHashTable *modules;             // id to struct module
	GHashTable *classes;             // number to struct raw_class_reading
	GArray *path;                    // uint32_t; scratch
};

// The file stays the caller's.
struct raw_reader raw_reader_new(struct catalog *catalog, struct raw_file *file);
void raw_reader_clear(struct raw_reader *reader);

// NULL when neither this capture nor an origin has one.
struct module *raw_reader_module(const struct raw_reader *reader, uint32_t id);
struct raw_class_reading *raw_reader_class(const struct raw_reader *reader, uint32_t number);

// Fills modules and classes from the loaded file.
bool raw_notes_read(struct raw_reader *reader, GError **error);
// The typing of a class's objects; NULL when there is no such class.
const struct typing *raw_notes_typing(struct raw_reader *reader, uint32_t number, uint64_t payload);

// The catalog's stack for a node of the loaded file.
bool raw_stack_of(struct raw_reader *reader, uint32_t node, uint32_t *stack, GError **error);
