// A mapped 64-bit little-endian ELF file whose compressed sections have been expanded.
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_file {
	char *path;
	Elf *elf;
	int descriptor;
	char *build_id; // hex, or NULL
	char *expanded; // the image behind elf, if it had compressed sections
	size_t expanded_bytes;
};

// NULL unless it is such a file and, where build_id is given, has that one.
struct elf_file *elf_file_open(const char *path, const char *build_id);
void elf_file_close(struct elf_file *file);

// Replaces file->elf. libdw would do the same by itself, four times slower and only for zlib.
void elf_file_expand(struct elf_file *file);
// Empty for a section whose header is damaged.
const char *elf_section_name(Elf *elf, Elf_Scn *section);
bool elf_file_has_dwarf(const struct elf_file *file);
char *build_id_text(const void *bytes, size_t count);
