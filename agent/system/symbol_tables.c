#include "agent/system/symbol_tables.h"

#include "agent/system/kernel.h"
#include "agent/system/recording.h"

#include <dlfcn.h>
#include <sys/mman.h>

static const ElfW(Phdr) *
        find_segment(const struct tables *tables, uint32_t type, const void *address)
{
	for (const ElfW(Phdr) *segment = tables->segments;
	     segment < tables->segments + tables->segment_count; segment++)
		if (segment->p_type == type &&
		    (!address ||
		     (uintptr_t)address - tables->base - segment->p_vaddr < segment->p_memsz))
			return segment;
	return NULL;
}

struct tables tables_of_object(const struct dl_phdr_info *object)
{
	struct tables tables = {.segments = object->dlpi_phdr,
	                        .segment_count = object->dlpi_phnum,
	                        .base = object->dlpi_addr};
	const ElfW(Phdr) *segment = find_segment(&tables, PT_DYNAMIC, NULL);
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

struct tables tables_of_library_at(const void *address)
{
	struct dl_find_object found;
	if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_link_map->l_name[0])
		return (struct tables){0};
	const ElfW(Ehdr) *header = found.dlfo_map_start;
	return tables_of_object(&(struct dl_phdr_info){
	        .dlpi_addr = found.dlfo_link_map->l_addr,
	        .dlpi_phdr = (const void *)((uintptr_t)header + header->e_phoff),
	        .dlpi_phnum = header->e_phnum,
	});
}

static bool is_definition_of(const struct tables *tables, uint32_t index, const char *name)
{
	const char *own_name = tables->names + tables->symbols[index].st_name;
	while (*name && *name == *own_name)
		name++, own_name++;
	return *name == *own_name && tables->symbols[index].st_shndx != SHN_UNDEF;
}

ElfW(Sym) * tables_find(const struct tables *tables, const char *name)
{
	if (!tables->gnu_hash) {
		for (uint32_t index = 0; tables->hash && index < tables->hash[1]; index++)
			if (is_definition_of(tables, index, name))
				return &tables->symbols[index];
		return NULL;
	}
	uint32_t hash = 5381;
	for (const char *next = name; *next; next++)
		hash = hash * 33 + (unsigned char)*next;
	uint32_t bucket_count = tables->gnu_hash[0], first_symbol = tables->gnu_hash[1];
	const uint32_t *buckets = tables->gnu_hash + 4 + 2 * tables->gnu_hash[2];
	const uint32_t *chain = buckets + bucket_count - first_symbol;
	uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
	for (; index; index = chain[index] & 1 ? 0 : index + 1)
		if ((chain[index] | 1) == (hash | 1) && is_definition_of(tables, index, name))
			return &tables->symbols[index];
	return NULL;
}

void tables_visit_imports(const struct tables *tables, import_visitor *visit, void *context)
{
	for (size_t table = 0; table < COUNT_OF(tables->relocations); table++) {
		const ElfW(Rela) *entry = tables->relocations[table].entries;
		for (size_t left = entry ? tables->relocations[table].count : 0; left;
		     left--, entry++) {
			const ElfW(Sym) *symbol = &tables->symbols[ELF64_R_SYM(entry->r_info)];
			if (symbol != tables->symbols && entry->r_offset % sizeof(void *) == 0)
				visit(&(struct import){tables, symbol,
				                       tables->names + symbol->st_name,
				                       (void **)(tables->base + entry->r_offset)},
				      context);
		}
	}
}

static bool protect(const void *start, size_t bytes, int protection)
{
	uintptr_t page = (uintptr_t)start & -(uintptr_t)capture.header->page_bytes;
	return kernel(mprotect, page, (uintptr_t)start + bytes - page, protection) == 0;
}

void import_repoint(const struct import *import, void *replacement)
{
	void **slot = import->slot;
	const ElfW(Phdr) *loaded = find_segment(import->tables, PT_LOAD, slot);
	if (!loaded || !(loaded->p_flags & PF_W))
		return;
	// The loader protects only the whole pages of that segment.
	uintptr_t page_end = (uintptr_t)slot | (capture.header->page_bytes - 1);
	bool read_only = find_segment(import->tables, PT_GNU_RELRO, (void *)page_end);
	if (read_only && !protect(slot, sizeof *slot, PROT_READ | PROT_WRITE))
		return;
	*slot = replacement;
	if (read_only)
		protect(slot, sizeof *slot, PROT_READ);
}

// They share their segment with code in some layouts.
static bool protect_symbols(const struct tables *tables, int protection)
{
	const ElfW(Phdr) *segment =
	        tables->symbols ? find_segment(tables, PT_LOAD, tables->symbols) : NULL;
	if (!segment)
		return false;
	uintptr_t start = (uintptr_t)tables->symbols, names = (uintptr_t)tables->names;
	uintptr_t end = tables->base + segment->p_vaddr + segment->p_memsz;
	protection |= (segment->p_flags & PF_X ? PROT_EXEC : 0) |
	              (segment->p_flags & PF_W ? PROT_WRITE : 0);
	return protect(tables->symbols, (names > start && names < end ? names : end) - start,
	               protection);
}

bool tables_unprotect_symbols(const struct tables *tables)
{
	return protect_symbols(tables, PROT_READ | PROT_WRITE);
}

void tables_protect_symbols(const struct tables *tables)
{
	protect_symbols(tables, PROT_READ);
}
