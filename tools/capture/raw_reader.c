#include "capture/raw_reader.h"

static void class_free(void *class)
{
	g_array_unref(((struct raw_class_reading *)class)->ivars);
	g_free(class);
}

struct raw_reader raw_reader_new(struct catalog *catalog, struct raw_file *file)
{
	return (struct raw_reader){
	        .catalog = catalog,
	        .file = file,
	        .modules = g_hash_table_new(NULL, NULL),
	        .classes = g_hash_table_new_full(NULL, NULL, NULL, class_free),
	        .path = g_array_new(false, false, sizeof(uint32_t)),
	};
}

void raw_reader_clear(struct raw_reader *reader)
{
	g_hash_table_unref(reader->modules);
	g_hash_table_unref(reader->classes);
	g_array_unref(reader->path);
}

// A parent goes on to use the ids and numbers that its child uses, so the nearest capture is right.
struct module *raw_reader_module(const struct raw_reader *reader, uint32_t id)
{
	struct module *module = NULL;
	for (; reader && !module; reader = reader->origin)
		module = g_hash_table_lookup(reader->modules, GUINT_TO_POINTER(id));
	return module;
}

struct raw_class_reading *raw_reader_class(const struct raw_reader *reader, uint32_t number)
{
	struct raw_class_reading *class = NULL;
	for (; reader && !class; reader = reader->origin)
		class = g_hash_table_lookup(reader->classes, GUINT_TO_POINTER(number));
	return class;
}
