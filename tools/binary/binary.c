#include "binary/binary.h"

#include <elfutils/libdwelf.h>

// Debug info that is not DWARF, by its section.
static const struct {
	const char *section;
	const char *name;
} foreign_formats[] = {{".stab", "STABS"}, {".ctf", "CTF"}, {".BTF", "BTF"}};

static Dwarf *begin_dwarf(struct search *search, struct elf_file *file)
{
	bool expanded = elf_file_expand(file);
	Dwarf *dwarf = expanded ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	Dwarf_CU *first = NULL;
	if (dwarf && dwarf_get_units(dwarf, NULL, &first, NULL, NULL, NULL, NULL) >= 0)
		return dwarf;
	search_warn(search, "the debug info in %s cannot be read: %s", file->path,
	            expanded ? dwarf_errmsg(-1)
	                     : "a compressed section is damaged, or is neither zlib nor zstd");
	dwarf_end(dwarf);
	return NULL;
}

// False where the entries refer to a file that cannot be read, and so would mislead.
static bool open_shared_dwarf(struct binary *binary, const struct elf_file *owner)
{
	struct search *search = &binary->search;
	if (elf_file_section(owner, ".debug_sup")) {
		search_warn(search,
		            "its debug info needs a supplementary file (.debug_sup, from dwz -5), "
		            "which cannot be read, so inlined functions and types are missing. Run "
		            "dwz without -5");
		return false;
	}
	const char *name = NULL;
	const void *id = NULL;
	ssize_t id_bytes = dwelf_dwarf_gnu_debugaltlink(binary->dwarf, &name, &id);
	if (id_bytes <= 0)
		return true;
	g_autofree char *build_id = build_id_text(id, id_bytes);
	binary->shared_file = locate_shared_dwarf(search, owner, name, build_id);
	if (!binary->shared_file) {
		search_warn(search,
		            "the debug info that dwz shared is missing, so inlined functions and "
		            "types are too: %s%s. Put that file in a --debug-dir",
		            search->refusal ?: name, search->refusal ? "" : " was not found");
		return false;
	}
	binary->shared_dwarf = begin_dwarf(search, binary->shared_file);
	dwarf_setalt(binary->dwarf, binary->shared_dwarf);
	return binary->shared_dwarf;
}

static void open_files(struct binary *binary)
{
	struct search *search = &binary->search;
	binary->file = locate_binary(search);
	g_autofree char *refusal = binary->file ? NULL : g_steal_pointer(&search->refusal);
	if (binary->file && elf_file_has_dwarf(binary->file))
		return;
	binary->debug_file = locate_debug_file(search, binary->file);
	if (refusal)
		search_warn(search, "%s", refusal);
	if (!binary->debug_file && search->refusal)
		search_warn(search, "%s", search->refusal);
	if (!binary->file && binary->debug_file)
		search_warn(search, "only its debug file was found, and types need the binary too. "
		                    "Put that in a --debug-dir");
}

static void open_dwarf(struct binary *binary)
{
	struct search *search = &binary->search;
	struct elf_file *owner = binary->debug_file ?: binary->file;
	if (owner && elf_file_has_dwarf(owner))
		binary->dwarf = begin_dwarf(search, owner);
	if (binary->dwarf && open_shared_dwarf(binary, owner))
		binary->split = split_units_new(search, owner, binary->dwarf);
	for (size_t i = 0; !binary->dwarf && i < G_N_ELEMENTS(foreign_formats); i++)
		if (elf_file_section(owner, foreign_formats[i].section))
			search_warn(search,
			            "its debug info is %s, which is not read. Build with -gdwarf",
			            foreign_formats[i].name);
}

// MiniDebugInfo: Fedora and others keep the symbols of a stripped file's functions in it.
static void open_embedded_symbols(struct binary *binary)
{
	Elf_Scn *section = elf_file_section(binary->file, ".gnu_debugdata");
	if (!section || elf_file_section(binary->debug_file, ".symtab"))
		return;
	binary->symbol_file = elf_file_open_embedded(binary->file, section);
	if (!binary->symbol_file)
		search_warn(&binary->search,
		            "its MiniDebugInfo (.gnu_debugdata) is damaged, or is not xz");
}

static enum module_symbols quality_of(const struct binary *binary)
{
	if (binary->dwarf)
		return SYMBOLS_DEBUG_INFO;
	if (binary->symbols->complete)
		return SYMBOLS_NAMES_ONLY;
	return binary->file ? SYMBOLS_STRIPPED : SYMBOLS_FILE_MISSING;
}

struct binary *binary_new(const struct module *module, uint64_t first_use_unix_ns,
                          const struct locate_options *options)
{
	static gsize ready;
	if (g_once_init_enter(&ready))
		g_once_init_leave(&ready, 1 + elf_version(EV_CURRENT));
	struct binary *binary = g_new0(struct binary, 1);
	GStringChunk *strings = binary->strings = g_string_chunk_new(4096);
	binary->search = (struct search){
	        .options = options,
	        .path = g_string_chunk_insert(strings, module->path),
	        .name = g_string_chunk_insert(strings, module->name),
	        .build_id =
	                module->build_id ? g_string_chunk_insert(strings, module->build_id) : NULL,
	        .first_use_unix_ns = first_use_unix_ns,
	        .used_paths = g_ptr_array_new_with_free_func(g_free),
	};
	binary->parents = die_parents_new();
	binary->named_units = g_hash_table_new(NULL, NULL);
	binary->names = g_hash_table_new(NULL, NULL);
	binary->return_addresses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return binary;
}

bool binary_path_is_system_library(const char *path)
{
	static const char *const system_libraries[] = {"/usr/lib/*.so*", "/usr/lib64/*.so*",
	                                               "/lib/*.so*", "/lib64/*.so*", NULL};
	return symbol_matches(path, system_libraries);
}

void binary_open(struct binary *binary)
{
	open_files(binary);
	open_dwarf(binary);
	open_embedded_symbols(binary);
	binary->image = image_new(binary->file);
	binary->symbols = symbols_read(binary->file, binary->symbol_file ?: binary->debug_file,
	                               binary->image);
	binary->scopes = scopes_new(binary->dwarf, binary->split);
	binary->is_system_library = binary_path_is_system_library(binary->search.path);
	binary->quality = quality_of(binary);
}

void binary_free(struct binary *binary)
{
	g_clear_pointer(&binary->decoded, binary->free_decoded);
	g_hash_table_unref(binary->return_addresses);
	g_hash_table_unref(binary->named_units);
	g_hash_table_unref(binary->names);
	g_hash_table_unref(binary->parents);
	g_clear_pointer(&binary->scopes, scopes_free);
	g_clear_pointer(&binary->symbols, symbols_free);
	g_clear_pointer(&binary->image, image_free);
	g_clear_pointer(&binary->split, split_units_free);
	dwarf_end(binary->dwarf);
	dwarf_end(binary->shared_dwarf);
	elf_file_close(binary->shared_file);
	elf_file_close(binary->symbol_file);
	elf_file_close(binary->debug_file);
	elf_file_close(binary->file);
	g_ptr_array_unref(binary->search.used_paths);
	g_free(binary->search.refusal);
	g_free(binary->search.warning);
	g_string_chunk_free(binary->strings);
	g_free(binary);
}

// Without a build id, the calls of two builds at one path cannot be told apart.
static bool may_have_successor(const struct elf_file *file)
{
	struct stat now;
	return !file->build_id && !stat(file->path, &now) &&
	       memcmp(&now.st_ctim, &file->status.st_ctim, sizeof(now.st_ctim)) != 0;
}

bool binary_is_outdated(const struct binary *binary)
{
	return binary->quality == SYMBOLS_FILE_MISSING ||
	       (binary->file && may_have_successor(binary->file)) ||
	       elf_file_is_overwritten(binary->file) ||
	       elf_file_is_overwritten(binary->debug_file) ||
	       elf_file_is_overwritten(binary->shared_file) ||
	       (binary->split && split_units_are_overwritten(binary->split));
}
