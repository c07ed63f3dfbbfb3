// A mapped 64-bit little-endian ELF file. It holds no descriptor, so any number may be open.
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct elf_file {
	char *path;
	Elf *elf;
	char *build_id;     // hex, or NULL
	struct stat status; // when it was opened
	char *contents;
	size_t bytes;
	bool is_copy;   // the contents no longer depend on the file
	char *expanded; // the sections that were compressed; or NULL
	size_t expanded_bytes;
};

// NULL unless it is such a file. Where there is no file at all, that is no error.
struct elf_file *elf_file_open(const char *path, GError **error);
// The ELF file that a section holds, compressed with xz. NULL if it is damaged.
struct elf_file *elf_file_open_embedded(const struct elf_file *outer, Elf_Scn *section);
void elf_file_close(struct elf_file *file);

// Copies the contents into memory, while all copies together stay within a limit.
void elf_file_copy(struct elf_file *file);
// Whether the very file that is mapped has been written to, so that it must not be read again.
bool elf_file_is_overwritten(const struct elf_file *file);

// Expands compressed sections; false if one cannot be. libdw would do the same by itself, four
// times slower and only for zlib.
bool elf_file_expand(struct elf_file *file);
// Empty for a section whose header is damaged.
const char *elf_section_name(Elf *elf, Elf_Scn *section);
// The first of that name that has contents, or NULL.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
// Its contents; empty if there is none.
Elf_Data elf_section_data(Elf_Scn *section);
// Has libelf give these bytes as the section's. They are not copied.
void elf_section_replace(Elf_Scn *section, void *bytes, size_t count);
bool elf_file_has_dwarf(const struct elf_file *file);
char *build_id_text(const void *bytes, size_t count);
