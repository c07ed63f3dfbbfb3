// One architecture of a 64-bit Mach-O file: its sections by address, and its symbols.
#pragma once

#include "binary/extent.h"
#include "classes/byte_range.h"

#define MACHO_MAGIC 0xfeedfacfU
#define MACHO_CPU_X86_64 0x01000007U
#define MACHO_CPU_ARM64 0x0100000cU

struct macho_section {
	struct extent extent;
	char name[17];
	struct byte_range bytes;       // none if it is filled with zeros
	struct byte_range strings;     // the same, for range_string()
	struct byte_range relocations; // of an object file
};

struct macho_symbol {
	const char *name; // NULL if there is no such symbol
	uint64_t address; // 0 unless this file defines it
	bool is_external;
};

struct macho_file {
	struct byte_range bytes;
	bool is_object;
	bool runs_on_mac; // as a simulator's programs do
	// Is added to the file's own addresses. An object's start at 0, which has to mean NULL.
	uint64_t slide;
	uint64_t header_address;
	GArray *segment_addresses; // uint64_t
	GArray *sections;          // struct macho_section, by address
	struct byte_range symbols;
	struct byte_range symbol_names;
	struct byte_range binds; // the opcodes of classic fixups
	struct byte_range chained_fixups;
};

// The bytes must outlive it. The error does not name the file.
struct macho_file *macho_file_open(struct byte_range bytes, GError **error);
void macho_file_close(struct macho_file *file);
typedef struct macho_file MachoFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MachoFile, macho_file_close)

// The rest of the section from there.
struct byte_range macho_bytes(const struct macho_file *file, uint64_t address);
const char *macho_string(const struct macho_file *file, uint64_t address);

uint64_t macho_symbol_count(const struct macho_file *file);
struct macho_symbol macho_symbol(const struct macho_file *file, uint64_t index);
