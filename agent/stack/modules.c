#include "agent/stack/modules.h"

#include "agent/system/capture.h"
#include "agent/system/id_index.h"
#include "agent/system/kernel.h"
#include "agent/system/lock.h"
#include "agent/system/locked_hash.h"
#include "agent/system/shadow.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>

struct module {
	const void *link_map;
	// Both are 0 once it is unloaded.
	uint32_t note;
	uint32_t load_number;
	UT_hash_handle hh;
};

// What a note says.
struct description {
	const struct raw_module *module;
	const char *path;
};

static struct module *modules;
static struct id_index notes;

// The ELF header is mapped at the start of every library that a linker makes by default.
static const ElfW(Phdr) * program_headers(const struct dl_find_object *object, size_t *count)
{
	if (!object->dlfo_link_map->l_name[0]) {
		*count = getauxval(AT_PHNUM);
		return (const void *)getauxval(AT_PHDR);
	}
	const ElfW(Ehdr) *elf = object->dlfo_map_start;
	bool found = kernel_can_read((uintptr_t)elf) &&
	             memcmp(elf->e_ident, ELFMAG, SELFMAG) == 0 &&
	             elf->e_phoff + elf->e_phnum * sizeof(ElfW(Phdr)) <= SMALL_PAGE_BYTES;
	*count = found ? elf->e_phnum : 0;
	return found ? (const void *)((const char *)elf + elf->e_phoff) : NULL;
}

static void read_build_id(const char *notes, const ElfW(Phdr) * segment, struct raw_module *module)
{
	size_t pad = segment->p_align == 8 ? 7 : 3;
	for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
		const ElfW(Nhdr) *note = (const void *)(notes + offset);
		size_t content = (offset + sizeof *note + note->n_namesz + pad) & ~pad;
		offset = (content + note->n_descsz + pad) & ~pad;
		if (offset <= segment->p_memsz + pad && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0 &&
		    note->n_descsz <= sizeof module->build_id) {
			memcpy(module->build_id, notes + content, note->n_descsz);
			module->build_id_bytes = note->n_descsz;
		}
	}
}

// The loader keeps no name for the program, and a relative one for what was opened by one.
static const char *find_path(const struct link_map *map, const ElfW(Phdr) * first_segment)
{
	static char path[PATH_MAX];
	if (map->l_name[0] == '/' || !first_segment)
		return map->l_name;
	uintptr_t page_mask = capture.header->page_bytes - 1;
	uintptr_t start = map->l_addr + first_segment->p_vaddr;
	char link[64];
	snprintf(link, sizeof link, "/proc/self/map_files/%lx-%lx", start & ~page_mask,
	         (start + first_segment->p_filesz + page_mask) & ~page_mask);
	long length = kernel(readlinkat, AT_FDCWD, link, path, sizeof path - 1);
	if (length < 0 && !map->l_name[0])
		length = kernel(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
	if (length < 0)
		return map->l_name[0] ? map->l_name : capture.header->program;
	path[length] = 0;
	return path;
}

static uint64_t hash_path(const char *path)
{
	unsigned hash;
	HASH_VALUE(path, strlen(path), hash);
	return hash_word(hash);
}

static uint64_t hash_note_id(uint32_t id)
{
	return hash_path(((const struct raw_module *)capture_record(id))->path);
}

static bool note_matches(uint32_t id, const void *key)
{
	const struct description *description = key;
	const struct raw_module *noted = capture_record(id);
	return strcmp(noted->path, description->path) == 0 &&
	       memcmp(noted->build_id, description->module->build_id, sizeof noted->build_id) == 0;
}

static uint32_t find_or_add_note(struct raw_module *module, const char *path)
{
	if (!notes.slots && !id_index_grow(&notes, hash_note_id))
		return 0;
	uint64_t hash = hash_path(path);
	uint32_t *slot =
	        id_index_find(&notes, hash, note_matches, &(struct description){module, path});
	if (*slot)
		return id_index_id(slot);
	uint32_t id = capture_add_note(&module->note, sizeof *module, path, "");
	id_index_add(&notes, slot, hash, id, hash_note_id);
	return id;
}

static uint32_t note_object(const struct dl_find_object *object)
{
	const struct link_map *map = object->dlfo_link_map;
	struct raw_module module = {.note.kind = RAW_NOTE_MODULE};
	size_t count;
	const ElfW(Phdr) *segments = program_headers(object, &count), *first_segment = NULL;
	for (size_t index = 0; index < count; index++) {
		const ElfW(Phdr) *segment = &segments[index];
		const char *memory = (const char *)(map->l_addr + segment->p_vaddr);
		if (segment->p_type == PT_LOAD && !first_segment)
			first_segment = segment;
		else if (segment->p_type == PT_NOTE && kernel_can_read((uintptr_t)memory))
			read_build_id(memory, segment, &module);
	}
	return find_or_add_note(&module, find_path(map, first_segment));
}

// Under sampling a link map may have no cell yet; the free hook must still see it.
static void watch(const void *link_map)
{
	uint32_t *cell = shadow_claim(link_map);
	if (cell && !cell_is_block(*cell))
		shadow_set(cell, link_map, UNCOUNTED_ID);
	if (cell)
		*cell |= CELL_WATCHED;
}

static struct module *find_module(const void *link_map)
{
	struct module *module;
	HASH_FIND_PTR(modules, &link_map, module);
	return module;
}

uint32_t module_load_number(const void *link_map)
{
	const struct module *module = find_module(link_map);
	return module ? module->load_number : 0;
}

uint32_t module_note(const struct dl_find_object *object)
{
	static uint32_t load_count;
	const void *link_map = object->dlfo_link_map;
	struct module *module = find_module(link_map);
	if (!module) {
		module = pool_take(&locked_pool, sizeof *module);
		if (!module)
			return 0;
		module->link_map = link_map;
		HASH_ADD_PTR(modules, link_map, module);
	}
	if (!module->note) {
		module->note = note_object(object);
		module->load_number = ++load_count;
		watch(link_map);
	}
	return module->note;
}

void module_forget(const void *block)
{
	LOCKED_SECTION(section);
	struct module *module = find_module(block);
	if (module && module->note) {
		module->note = module->load_number = 0;
		generation_advance();
	}
}
