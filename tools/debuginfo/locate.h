// Finds a module's files. Each result is checked by build id or checksum, and is NULL if missing.
#pragma once

#include "debuginfo/debuginfo.h"
#include "debuginfo/elf_file.h"

#include <elfutils/libdw.h>

// first_use_unix_ns is when the first process that ran the module started.
struct elf_file *locate_binary(const struct module *module, uint64_t first_use_unix_ns,
                               const struct debuginfo_options *options);
// The separate debug file. binary may be NULL.
struct elf_file *locate_debug_file(const struct module *module, const struct elf_file *binary,
                                   const struct debuginfo_options *options);
// The file in which dwz put what the DWARF of owner shares with others.
struct elf_file *locate_shared_dwarf(const struct elf_file *owner, Dwarf *dwarf,
                                     const struct debuginfo_options *options);
