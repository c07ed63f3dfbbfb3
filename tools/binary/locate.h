// Finds a module's files. Each result is checked by build id or checksum, and is NULL if missing.
#pragma once

#include "binary/elf_file.h"

#include <elfutils/libdw.h>

// All zero is the default.
struct locate_options {
	const char *sysroot;  // prefixed to module paths and to /usr/lib/debug; or NULL
	char **debug_folders; // searched first for binaries and debug files; NULL-ended, or NULL
	const char *program;  // a running process's own, which may have been deleted; or NULL
	bool debuginfod;      // ask the servers in DEBUGINFOD_URLS for what is missing
	bool copy_files;      // they stay open while someone may write over them
};

// The search for the files of one module.
struct search {
	const struct locate_options *options;
	const char *path; // as the agent recorded it
	const char *name;
	const char *build_id;       // or NULL
	uint64_t first_use_unix_ns; // when the first process that ran the module started
	const char *binary_path;    // where it was found; until then, as recorded
	GPtrArray *used_paths;
	char *refusal; // why the latest look-up passed over a file that it met; or NULL
	char *warning; // the first reason why names or types are missing; or NULL
};

void search_warn(struct search *search, const char *format, ...) G_GNUC_PRINTF(2, 3);

struct elf_file *locate_binary(struct search *search);
// The separate debug file. binary may be NULL.
struct elf_file *locate_debug_file(struct search *search, const struct elf_file *binary);
// The file in which dwz put what the DWARF of owner shares with others.
struct elf_file *locate_shared_dwarf(struct search *search, const struct elf_file *owner,
                                     const char *name, const char *build_id);

// Split DWARF has no build id, so the caller looks for the unit's own id in each candidate.
typedef bool split_file_check(struct elf_file *file, void *data);
struct elf_file *locate_dwp(struct search *search, split_file_check *check, void *data);
// The skeleton unit gives the name, and the folder or NULL.
struct elf_file *locate_dwo(struct search *search, const char *folder, const char *name,
                            split_file_check *check, void *data);
