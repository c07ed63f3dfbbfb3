#include "agent/system/linkage.h"

#include "agent/system/kernel.h"
#include "agent/system/recording.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

struct tables {
	const struct dl_phdr_info *object;
	uintptr_t base;
	ElfW(Sym) * symbols;
	const char *names;
	const uint32_t *gnu_hash;
	const uint32_t *hash; // DT_HASH, whose second word counts the symbols
	struct {
		const ElfW(Rela) * entries;
		size_t count;
	} relocations[2];
};

struct import_visit {
	void (*visit)(const struct tables *tables, const ElfW(Rela) * relocation, void *context);
	void *context;
};

struct import {
	const char *name;
	void *replacement;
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

static const ElfW(Phdr) *
        find_segment(const struct dl_phdr_info *object, uint32_t type, const void *address)
{
	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
		if (segment->p_type == type &&
		    (!address ||
		     (uintptr_t)address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz))
			return segment;
	return NULL;
}

static struct tables read_tables(const struct dl_phdr_info *object)
{
	struct tables tables = {.object = object, .base = object->dlpi_addr};
	const ElfW(Phdr) *segment = find_segment(object, PT_DYNAMIC, NULL);
	if (!segment)
		return tables;
	// The loader adds the load address to these entries wherever it can write to them.
	uintptr_t bias = segment->p_flags & PF_W ? 0 : object->dlpi_addr;
	size_t relative_count = 0;
	for (const ElfW(Dyn) *entry = (void *)(object->dlpi_addr + segment->p_vaddr);
	     entry->d_tag != DT_NULL; entry++) {
		void *address = (void *)(bias + entry->d_un.d_ptr);
		if (entry->d_tag == DT_SYMTAB)
			tables.symbols = address;
		else if (entry->d_tag == DT_STRTAB)
			tables.names = address;
		else if (entry->d_tag == DT_GNU_HASH)
			tables.gnu_hash = address;
		else if (entry->d_tag == DT_HASH)
			tables.hash = address;
		else if (entry->d_tag == DT_RELA || entry->d_tag == DT_JMPREL)
			tables.relocations[entry->d_tag == DT_JMPREL].entries = address;
		else if (entry->d_tag == DT_RELASZ || entry->d_tag == DT_PLTRELSZ)
			tables.relocations[entry->d_tag == DT_PLTRELSZ].count =
			        entry->d_un.d_val / sizeof(ElfW(Rela));
		else if (entry->d_tag == DT_RELACOUNT)
			relative_count = entry->d_un.d_val;
	}
	// The leading relative relocations name no symbol.
	if (relative_count <= tables.relocations[0].count) {
		tables.relocations[0].entries += relative_count;
		tables.relocations[0].count -= relative_count;
	}
	return tables;
}

static bool is_definition_of(const struct tables *tables, uint32_t index, const char *name)
{
	const ElfW(Sym) *symbol = &tables->symbols[index];
	return symbol->st_shndx != SHN_UNDEF && strcmp(tables->names + symbol->st_name, name) == 0;
}

// The symbol's index, or 0.
static uint32_t find_definition(const struct tables *tables, const char *name, uint32_t hash)
{
	if (!tables->gnu_hash) {
		for (uint32_t index = 0; tables->hash && index < tables->hash[1]; index++)
			if (is_definition_of(tables, index, name))
				return index;
		return 0;
	}
	uint32_t bucket_count = tables->gnu_hash[0], first_symbol = tables->gnu_hash[1];
	const uint32_t *buckets = tables->gnu_hash + 4 + 2 * tables->gnu_hash[2];
	const uint32_t *chain = buckets + bucket_count - first_symbol;
	uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
	for (; index; index = chain[index] & 1 ? 0 : index + 1)
		if ((chain[index] | 1) == (hash | 1) && is_definition_of(tables, index, name))
			return index;
	return 0;
}

static int remember_later_object(struct dl_phdr_info *object, size_t size, void *past_agent)
{
	(void)size;
	if (*(bool *)past_agent && later_object_count < COUNT_OF(later_objects))
		later_objects[later_object_count++] = read_tables(object);
	*(bool *)past_agent |= object->dlpi_addr == (uintptr_t)&__ehdr_start;
	return 0;
}

void *linkage_find_next(const char *name)
{
	if (!later_object_count)
		dl_iterate_phdr(remember_later_object, &(bool){false});
	uint32_t hash = 5381;
	for (const char *next = name; *next; next++)
		hash = hash * 33 + (unsigned char)*next;
	for (const struct tables *tables = later_objects;
	     tables < later_objects + later_object_count; tables++) {
		uint32_t index = find_definition(tables, name, hash);
		if (!index)
			continue;
		// dlsym passes over old symbol versions, which are all that libc_malloc_debug has.
		void *found = dlsym(RTLD_NEXT, name);
		const ElfW(Sym) *symbol = &tables->symbols[index];
		bool passed_over = found && module_at(found) != module_at(symbol) &&
		                   ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
		return passed_over ? (void *)(tables->base + symbol->st_value) : found;
	}
	return later_object_count == COUNT_OF(later_objects) ? dlsym(RTLD_NEXT, name) : NULL;
}

static bool protect(const void *start, size_t bytes, int protection)
{
	uintptr_t page = (uintptr_t)start & -(uintptr_t)capture.header->page_bytes;
	return kernel(mprotect, page, (uintptr_t)start + bytes - page, protection) == 0;
}

static struct dl_phdr_info library_at(const ElfW(Ehdr) * header)
{
	return (struct dl_phdr_info){
	        .dlpi_addr = (uintptr_t)header,
	        .dlpi_phdr = (const void *)((uintptr_t)header + header->e_phoff),
	        .dlpi_phnum = header->e_phnum,
	};
}

// The agent is linked with a DT_HASH, and with its symbols apart from its code.
void linkage_hide_exports(bool (*is_to_be_hidden)(const char *name))
{
	struct dl_phdr_info agent = library_at(&__ehdr_start);
	struct tables tables = read_tables(&agent);
	size_t count = tables.hash ? tables.hash[1] : 0;
	if (!tables.symbols ||
	    !protect(tables.symbols, count * sizeof *tables.symbols, PROT_READ | PROT_WRITE))
		return;
	for (ElfW(Sym) *symbol = tables.symbols; symbol < tables.symbols + count; symbol++)
		if (symbol->st_value && is_to_be_hidden(tables.names + symbol->st_name))
			symbol->st_value = 0;
	protect(tables.symbols, count * sizeof *tables.symbols, PROT_READ);
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *argument)
{
	(void)size;
	const struct import_visit *visit = argument;
	struct tables tables = read_tables(object);
	for (size_t table = 0; table < COUNT_OF(tables.relocations); table++) {
		const ElfW(Rela) *entries = tables.relocations[table].entries;
		for (size_t index = 0; entries && index < tables.relocations[table].count; index++)
			if (ELF64_R_SYM(entries[index].r_info))
				visit->visit(&tables, &entries[index], visit->context);
	}
	return 0;
}

static const char *name_of(const struct tables *tables, const ElfW(Rela) * relocation)
{
	return tables->names + tables->symbols[ELF64_R_SYM(relocation->r_info)].st_name;
}

static void **slot_of(const struct tables *tables, const ElfW(Rela) * relocation)
{
	return relocation->r_offset % sizeof(void *)
	               ? NULL
	               : (void **)(tables->base + relocation->r_offset);
}

static void repoint(const struct dl_phdr_info *object, void **slot, void *replacement)
{
	const ElfW(Phdr) *loaded = find_segment(object, PT_LOAD, slot);
	if (!loaded || !(loaded->p_flags & PF_W))
		return;
	// The loader protects only the whole pages of that segment.
	uintptr_t page_end = (uintptr_t)slot | (capture.header->page_bytes - 1);
	bool read_only = find_segment(object, PT_GNU_RELRO, (void *)page_end);
	if (read_only && !protect(slot, sizeof *slot, PROT_READ | PROT_WRITE))
		return;
	*slot = replacement;
	if (read_only)
		protect(slot, sizeof *slot, PROT_READ);
}

static void rebind(const struct tables *tables, const ElfW(Rela) * relocation, void *context)
{
	bool (*find_replacement)(const char *name, void **replacement) = context;
	void **slot = slot_of(tables, relocation), *replacement;
	if (slot && agent_image_holds(*slot) &&
	    find_replacement(name_of(tables, relocation), &replacement))
		repoint(tables->object, slot, replacement);
}

void linkage_rebind_imports(bool (*find_replacement)(const char *name, void **replacement))
{
	dl_iterate_phdr(visit_object, &(struct import_visit){rebind, find_replacement});
}

static void replace(const struct tables *tables, const ElfW(Rela) * relocation, void *context)
{
	const struct import *import = context;
	void **slot = slot_of(tables, relocation);
	if (slot && strcmp(name_of(tables, relocation), import->name) == 0)
		repoint(tables->object, slot, import->replacement);
}

void linkage_replace_import(const void *address, const char *name, void *replacement)
{
	struct import import = {name, replacement};
	struct dl_find_object found;
	if (_dl_find_object((void *)address, &found) != 0)
		return;
	struct dl_phdr_info object = library_at(found.dlfo_map_start);
	visit_object(&object, sizeof object, &(struct import_visit){replace, &import});
}

static void cross_off(const struct tables *tables, const ElfW(Rela) * relocation, void *context)
{
	const char **wanted = context;
	if (*wanted && tables->symbols[ELF64_R_SYM(relocation->r_info)].st_shndx == SHN_UNDEF &&
	    strcmp(name_of(tables, relocation), *wanted) == 0)
		*wanted = NULL;
}

bool linkage_is_imported(const char *name)
{
	dl_iterate_phdr(visit_object, &(struct import_visit){cross_off, &name});
	return !name;
}
