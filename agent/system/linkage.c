#include "agent/system/linkage.h"

#include "agent/system/compiler.h"
#include "agent/system/symbol_tables.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

struct import_visit {
	import_visitor *visit;
	void *context;
};

struct replacement {
	const char *name;
	void *function;
};

INTERNAL const ElfW(Ehdr) __ehdr_start;
INTERNAL const char _end[];

// Those after the agent in the search order. With more than fit, dlsym is simply asked.
static struct tables later_objects[512];
static size_t later_object_count;

bool agent_image_holds(const void *address)
{
	return address >= (const void *)&__ehdr_start && address < (const void *)_end;
}

const void *module_at(const void *address)
{
	struct dl_find_object object;
	return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

static int remember_later_object(struct dl_phdr_info *object, size_t size, void *past_agent)
{
	(void)size;
	if (*(bool *)past_agent && later_object_count < COUNT_OF(later_objects))
		later_objects[later_object_count++] = tables_of_object(object);
	*(bool *)past_agent |= object->dlpi_addr == (uintptr_t)&__ehdr_start;
	return 0;
}

void *linkage_find_next(const char *name)
{
	if (!later_object_count)
		dl_iterate_phdr(remember_later_object, &(bool){false});
	for (const struct tables *tables = later_objects;
	     tables < later_objects + later_object_count; tables++) {
		const ElfW(Sym) *symbol = tables_find(tables, name);
		if (!symbol)
			continue;
		// dlsym passes over old symbol versions, which are all that libc_malloc_debug has.
		void *found = dlsym(RTLD_NEXT, name);
		bool passed_over = found && module_at(found) != module_at(symbol) &&
		                   ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
		return passed_over ? (void *)(tables->base + symbol->st_value) : found;
	}
	return later_object_count == COUNT_OF(later_objects) ? dlsym(RTLD_NEXT, name) : NULL;
}

// The agent is linked with a DT_HASH.
void linkage_hide_exports(bool (*is_to_be_hidden)(const char *name))
{
	struct tables tables = tables_of_library_at(&__ehdr_start);
	if (!tables.hash || !tables_unprotect_symbols(&tables))
		return;
	for (ElfW(Sym) *symbol = tables.symbols; symbol < tables.symbols + tables.hash[1]; symbol++)
		if (symbol->st_value && is_to_be_hidden(tables.names + symbol->st_name))
			symbol->st_value = 0;
	tables_protect_symbols(&tables);
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *argument)
{
	(void)size;
	const struct import_visit *visit = argument;
	struct tables tables = tables_of_object(object);
	tables_visit_imports(&tables, visit->visit, visit->context);
	return 0;
}

static void rebind(const struct import *import, void *context)
{
	bool (*find_replacement)(const char *name, void **replacement) = context;
	void *replacement;
	if (agent_image_holds(*import->slot) && find_replacement(import->name, &replacement))
		import_repoint(import, replacement);
}

void linkage_rebind_imports(bool (*find_replacement)(const char *name, void **replacement))
{
	dl_iterate_phdr(visit_object, &(struct import_visit){rebind, find_replacement});
}

static void replace(const struct import *import, void *context)
{
	const struct replacement *replacement = context;
	if (strcmp(import->name, replacement->name) == 0)
		import_repoint(import, replacement->function);
}

void linkage_replace_import(const void *address, const char *name, void *replacement)
{
	struct tables tables = tables_of_library_at(address);
	tables_visit_imports(&tables, replace, &(struct replacement){name, replacement});
}

static void cross_off(const struct import *import, void *context)
{
	const char **wanted = context;
	if (*wanted && import->symbol->st_shndx == SHN_UNDEF && strcmp(import->name, *wanted) == 0)
		*wanted = NULL;
}

bool linkage_is_imported(const char *name)
{
	dl_iterate_phdr(visit_object, &(struct import_visit){cross_off, &name});
	return !name;
}
