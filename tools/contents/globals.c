#include "contents/globals.h"

#include "base/identity.h"
#include "code/code_set.h"
#include "code/variables.h"
#include "infer/rtti.h"
#include "process/memory.h"
#include "types/declaration.h"
#include "types/type_layout.h"
#include "types/type_search.h"

#include <inttypes.h>
#include <stdlib.h>

#define DELETED " (deleted)"

// A file that the process has mapped.
struct loaded {
	const char *name;
	uint64_t bias;     // added to the file's addresses
	struct code *code; // NULL if it is no module of the profile's
	uint64_t end;      // of its zeroed data; 0 likewise
};

struct globals {
	struct resolver *resolver;
	struct profile *profile;
	const GArray *mappings;
	struct type_layouts *layouts;
	GHashTable *modules; // by their real paths
	GHashTable *loaded;  // by the mappings' interned paths
	GHashTable *types;   // by name and size; 1 for none
};

struct globals *globals_new(struct resolver *resolver, struct profile *profile,
                            const GArray *mappings)
{
	struct globals globals = {resolver,
	                          profile,
	                          mappings,
	                          type_layouts_new(profile),
	                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	                          g_hash_table_new_full(NULL, NULL, NULL, g_free),
	                          identity_map_new()};
	for (guint i = 0; i < profile->modules->len; i++) {
		struct module *module = profile->modules->pdata[i];
		g_hash_table_insert(globals.modules,
		                    realpath(module->path, NULL) ?: g_strdup(module->path), module);
		// In a container, the path is the real one, whatever it leads to here.
		g_hash_table_insert(globals.modules, g_strdup(module->path), module);
	}
	return g_memdup2(&globals, sizeof(globals));
}

void globals_free(struct globals *globals)
{
	type_layouts_free(globals->layouts);
	g_hash_table_unref(globals->modules);
	g_hash_table_unref(globals->loaded);
	g_hash_table_unref(globals->types);
	g_free(globals);
}

static struct code *code_of_module(const struct globals *globals, const struct module *module)
{
	struct binary *binary = resolver_binary(globals->resolver, globals->profile, module);
	return binary->file ? code_of(binary) : NULL;
}

static const struct loaded *loaded_of(struct globals *globals, const struct mapping *mapping)
{
	struct loaded *loaded = g_hash_table_lookup(globals->loaded, mapping->path);
	if (loaded)
		return loaded;
	loaded = g_new0(struct loaded, 1);
	g_hash_table_insert(globals->loaded, (char *)mapping->path, loaded);
	g_autofree char *path = g_strdup(mapping->path);
	if (g_str_has_suffix(path, DELETED))
		path[strlen(path) - strlen(DELETED)] = '\0';
	loaded->name = profile_intern(globals->profile, strrchr(path, '/') + 1);
	// The loader maps a file from its start, in one run.
	for (const struct mapping *first = mapping;
	     first >= (const struct mapping *)(void *)globals->mappings->data; first--) {
		loaded->bias = first->start;
		if (first->path == mapping->path && !first->file_offset)
			break;
	}
	const struct module *module = g_hash_table_lookup(globals->modules, path);
	loaded->code = module ? code_of_module(globals, module) : NULL;
	if (!loaded->code)
		return loaded;
	GElf_Phdr header;
	for (int i = 0; gelf_getphdr(loaded->code->binary->file->elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			loaded->end = MAX(loaded->end, header.p_vaddr + header.p_memsz);
	if (elf64_getehdr(loaded->code->binary->file->elf)->e_type == ET_EXEC)
		loaded->bias = 0;
	return loaded;
}

static void describe_type(struct globals *globals, struct global *global, struct source_type *type,
                          uint64_t offset)
{
	struct source_type *element = source_type_element(type),
	                   *pointee = source_type_pointee(element);
	global->source = element->size ? element : NULL;
	if (source_type_is_record(element) && element->size) {
		global->type = type_layout(globals->layouts, element);
		global->offset = offset % element->size;
	} else if (pointee) {
		g_autofree char *name = declare_type_name(pointee);
		global->target = profile_intern(globals->profile, name);
	}
}

struct global globals_at(struct globals *globals, uint64_t address)
{
	const struct mapping *mapping = mappings_find(globals->mappings, address);
	const struct mapping *file =
	        mapping ? mappings_data_file(globals->mappings, mapping) : NULL;
	const struct loaded *loaded = file ? loaded_of(globals, file) : NULL;
	struct global global = {0};
	if (!loaded)
		return global;
	address -= loaded->bias;
	if (loaded->end ? address >= loaded->end : file != mapping)
		return global;
	const struct binary *binary = loaded->code ? loaded->code->binary : NULL;
	const struct symbol *symbol =
	        binary ? extents_find(binary->symbols->objects, address) : NULL;
	// Unnamed words of one library are kept together: its user can do nothing about any of
	// them.
	g_autofree char *name = symbol ? symbol_readable_name(symbol->name)
	                        : binary && !binary->is_system_library
	                                ? g_strdup_printf("%s+0x%" PRIx64, loaded->name, address)
	                                : g_strdup(loaded->name);
	global.name = profile_intern(globals->profile, name);
	struct placement placement;
	if (binary && binary->dwarf && !binary->is_system_library &&
	    code_global_at(loaded->code, address, &placement))
		describe_type(globals, &global, placement.type,
		              address - (uint64_t)placement.offset);
	return global;
}

const struct type *globals_layout(struct globals *globals, struct source_type *source)
{
	return type_layout(globals->layouts, source);
}

// The size is 0 for any. Sets *named to a record that has that name, if one does.
static const struct type *search_type(struct globals *globals, const char *name, uint64_t size,
                                      struct source_type **named)
{
	const struct type *found = NULL;
	for (guint i = 0; i < globals->profile->modules->len; i++) {
		const struct module *module = globals->profile->modules->pdata[i];
		struct code *code = module->symbols == SYMBOLS_DEBUG_INFO
		                            ? code_of_module(globals, module)
		                            : NULL;
		if (!code || code->binary->is_system_library)
			continue;
		g_autoptr(GPtrArray) namesakes = type_search_namesakes(code->types, name);
		for (guint k = 0; k < namesakes->len; k++) {
			struct source_type *record = namesakes->pdata[k];
			g_autofree char *own_name = declare_type_name(record);
			if (!g_str_equal(own_name, name))
				continue;
			*named = record;
			if (size && record->size != size)
				continue;
			const struct type *type = type_layout(globals->layouts, record);
			if (found && found != type)
				return NULL;
			found = type;
		}
	}
	return found;
}

enum {
	NO_SUCH_NAME = 1,
	NO_SUCH_SIZE,
};

static uintptr_t look_up_type(struct globals *globals, const char *name, uint64_t size)
{
	name = profile_intern(globals->profile, name);
	uintptr_t *slot = IDENTITY_SLOT(globals->types, identity_of(name), size);
	struct source_type *named = NULL;
	if (!*slot)
		*slot = (uintptr_t)search_type(globals, name, size, &named)
		                ?: named ? NO_SUCH_SIZE
		                         : NO_SUCH_NAME;
	return *slot;
}

const struct type *globals_type(struct globals *globals, const char *name, uint64_t size)
{
	uintptr_t found = look_up_type(globals, name, size);
	return found > NO_SUCH_SIZE ? (const struct type *)found : NULL;
}

const struct type *globals_text_type(struct globals *globals)
{
	return type_layout_opaque(globals->layouts, "char", 1);
}

static struct rtti_class find_class(struct globals *globals, uint64_t vtable_pointer)
{
	const struct mapping *mapping = mappings_find(globals->mappings, vtable_pointer);
	const struct loaded *loaded =
	        mapping && mapping_is_file(mapping) ? loaded_of(globals, mapping) : NULL;
	if (!loaded || !loaded->code || !loaded->code->architecture)
		return (struct rtti_class){0};
	return rtti_class_of(loaded->code, value_constant(vtable_pointer - loaded->bias));
}

const struct type *globals_any_class(struct globals *globals, uint64_t vtable_pointer,
                                     struct source_type **source)
{
	struct rtti_class class = find_class(globals, vtable_pointer);
	g_autofree char *name = class.name ? rtti_readable_name(&class) : NULL;
	if (!name)
		return NULL;
	const struct type *type = search_type(globals, name, 0, source);
	*source = type ? *source : NULL;
	return type ?: type_layout_opaque(globals->layouts, name, rtti_class_bytes(&class));
}

const struct type *globals_class(struct globals *globals, uint64_t vtable_pointer, uint64_t size)
{
	struct rtti_class class = find_class(globals, vtable_pointer);
	g_autofree char *name = class.name ? rtti_readable_name(&class) : NULL;
	uintptr_t found = name ? look_up_type(globals, name, size) : NO_SUCH_SIZE;
	if (found > NO_SUCH_SIZE)
		return (const struct type *)found;
	// An array of objects, or a struct that begins with one, has the same first word.
	return found == NO_SUCH_NAME && rtti_class_bytes(&class) == size
	               ? type_layout_opaque(globals->layouts, name, size)
	               : NULL;
}
