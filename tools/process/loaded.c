#include "process/loaded.h"

#include <elf.h>
#include <fnmatch.h>
#include <string.h>

#define HEAD_BYTES 4096
#define NOTE_ALIGNMENT 4
#define SHORT_STRING_BYTES 128
#define MAX_STRING_BYTES 65536
#define DELETED " (deleted)"

static uint64_t padded(uint32_t bytes)
{
	return ((uint64_t)bytes + NOTE_ALIGNMENT - 1) & -NOTE_ALIGNMENT;
}

static char *find_build_id(const uint8_t *notes, size_t count)
{
	Elf64_Nhdr note;
	for (size_t at = 0; at + sizeof(note) <= count; at += padded(note.n_descsz)) {
		memcpy(&note, notes + at, sizeof(note));
		at += sizeof(note) + padded(note.n_namesz);
		if (at + note.n_descsz > count || note.n_type != NT_GNU_BUILD_ID ||
		    note.n_namesz != sizeof("GNU") || !note.n_descsz)
			continue;
		GString *text = g_string_new(NULL);
		for (size_t i = 0; i < note.n_descsz; i++)
			g_string_append_printf(text, "%02x", notes[at + i]);
		return g_string_free(text, false);
	}
	return NULL;
}

// False if the mapping is not the start of a binary.
static bool read_head(const struct memory *memory, const struct mapping *mapping, char **build_id)
{
	Elf64_Ehdr header;
	Elf64_Phdr segments[HEAD_BYTES / sizeof(Elf64_Phdr)];
	if (!mapping_is_file(mapping) || mapping->file_offset || mapping->shared ||
	    g_str_has_prefix(mapping->path, "/dev/") ||
	    !memory_read(memory, mapping->start, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_phnum > G_N_ELEMENTS(segments) ||
	    !memory_read(memory, mapping->start + header.e_phoff, segments,
	                 header.e_phnum * sizeof(*segments)))
		return false;
	for (int i = 0; i < header.e_phnum && !*build_id; i++) {
		uint8_t notes[HEAD_BYTES];
		size_t bytes = MIN(segments[i].p_filesz, sizeof(notes));
		uint64_t bias = header.e_type == ET_EXEC ? 0 : mapping->start;
		if (segments[i].p_type == PT_NOTE &&
		    memory_read(memory, bias + segments[i].p_vaddr, notes, bytes))
			*build_id = find_build_id(notes, bytes);
	}
	return true;
}

void loaded_add_modules(struct profile *profile, const struct memory *memory)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < profile->modules->len; i++) {
		const struct module *module = profile->modules->pdata[i];
		g_hash_table_add(known, (char *)(module->build_id ?: module->path));
	}
	for (guint i = 0; i < memory->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(memory->mappings, struct mapping, i);
		g_autofree char *build_id = NULL;
		bool is_deleted = g_str_has_suffix(mapping->path, DELETED);
		g_autofree char *path = g_strndup(
		        mapping->path, strlen(mapping->path) - (is_deleted ? strlen(DELETED) : 0));
		// Without a build id, the file that has taken its place would pass for it.
		if (!read_head(memory, mapping, &build_id) || (is_deleted && !build_id) ||
		    g_hash_table_contains(known, build_id ?: path))
			continue;
		struct module *module = profile_add_module(profile, path, build_id, SYMBOLS_UNREAD);
		g_hash_table_add(known, (char *)(module->build_id ?: module->path));
	}
}

const struct mapping *loaded_find(const struct memory *memory, const char *pattern)
{
	for (guint i = 0; i < memory->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(memory->mappings, struct mapping, i);
		if (mapping_is_file(mapping) &&
		    !fnmatch(pattern, strrchr(mapping->path, '/') + 1, 0))
			return mapping;
	}
	return NULL;
}

char *loaded_string(const struct memory *memory, uint64_t address)
{
	for (size_t bytes = SHORT_STRING_BYTES; bytes <= MAX_STRING_BYTES; bytes *= 8) {
		g_autofree char *text = g_malloc(bytes);
		if (memchr(text, '\0', memory->read(memory, address, text, bytes)))
			return g_steal_pointer(&text);
	}
	return NULL;
}
