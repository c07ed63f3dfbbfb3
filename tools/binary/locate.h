// Finds a module's files. Each result is checked by build id or checksum, and is NULL if missing.
#pragma once

#include "binary/elf_file.h"
#include "model/profile.h"

#include <elfutils/libdw.h>

// All zero is the default.
struct locate_options {
	const char *sysroot;  // prefixed to module paths and to /usr/lib/debug; or NULL
	char **debug_folders; // searched first for binaries and debug files; NULL-ended, or NULL
	bool debuginfod;      // ask the servers in DEBUGINFOD_URLS for what is missing
	bool names_only;      // leave the buckets' typing alone
};

// first_use_unix_ns is when the first process that ran the module started.
struct elf_file *locate_binary(const struct module *module, uint64_t first_use_unix_ns,
                               const struct locate_options *options);
// The separate debug file. binary may be NULL.
struct elf_file *locate_debug_file(const struct module *module, const struct elf_file *binary,
                                   const struct locate_options *options);
// The file in which dwz put what the DWARF of owner shares with others.
struct elf_file *locate_shared_dwarf(const struct elf_file *owner, Dwarf *dwarf,
                                     const struct locate_options *options);
