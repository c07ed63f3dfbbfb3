#include "binary/binary.h"

#include "binary/locate.h"

static void open_dwarf(struct binary *binary, const struct locate_options *options)
{
	if (!binary->file || !elf_file_has_dwarf(binary->file))
		binary->debug_file = locate_debug_file(binary->module, binary->file, options);
	struct elf_file *owner = binary->debug_file ? binary->debug_file : binary->file;
	if (!owner || !elf_file_has_dwarf(owner))
		return;
	elf_file_expand(owner);
	binary->dwarf = dwarf_begin_elf(owner->elf, DWARF_C_READ, NULL);
	if (binary->dwarf)
		binary->shared_file = locate_shared_dwarf(owner, binary->dwarf, options);
	if (!binary->shared_file)
		return;
	elf_file_expand(binary->shared_file);
	binary->shared_dwarf = dwarf_begin_elf(binary->shared_file->elf, DWARF_C_READ, NULL);
	dwarf_setalt(binary->dwarf, binary->shared_dwarf);
}

static enum module_symbols describe(const struct binary *binary)
{
	if (binary->dwarf)
		return SYMBOLS_DEBUG_INFO;
	if (binary->symbols->complete)
		return SYMBOLS_NAMES_ONLY;
	return binary->file ? SYMBOLS_STRIPPED : SYMBOLS_FILE_MISSING;
}

struct binary *binary_new(struct module *module, uint64_t first_use_unix_ns)
{
	static gsize ready;
	if (g_once_init_enter(&ready))
		g_once_init_leave(&ready, 1 + elf_version(EV_CURRENT));
	struct binary *binary = g_new0(struct binary, 1);
	binary->module = module;
	binary->first_use_unix_ns = first_use_unix_ns;
	return binary;
}

void binary_open(struct binary *binary, const struct locate_options *options)
{
	static const char *const system_libraries[] = {"/usr/lib/*.so*", "/usr/lib64/*.so*",
	                                               "/lib/*.so*", "/lib64/*.so*", NULL};
	struct module *module = binary->module;
	binary->file = locate_binary(module, binary->first_use_unix_ns, options);
	open_dwarf(binary, options);
	binary->image = image_new(binary->file);
	binary->symbols = symbols_read(binary->file, binary->debug_file, binary->image);
	binary->scopes = scopes_new(binary->dwarf);
	binary->parents = die_parents_new();
	binary->names = g_hash_table_new(NULL, NULL);
	binary->return_addresses = g_hash_table_new(NULL, NULL);
	binary->is_system_library = symbol_matches(module->path, system_libraries);
	module->symbols = describe(binary);
}

void binary_free(struct binary *binary)
{
	g_hash_table_unref(binary->return_addresses);
	g_hash_table_unref(binary->names);
	g_hash_table_unref(binary->parents);
	scopes_free(binary->scopes);
	symbols_free(binary->symbols);
	image_free(binary->image);
	dwarf_end(binary->dwarf);
	dwarf_end(binary->shared_dwarf);
	elf_file_close(binary->shared_file);
	elf_file_close(binary->debug_file);
	elf_file_close(binary->file);
	g_free(binary);
}
