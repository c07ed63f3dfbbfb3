#include "binary/locate.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

static char *under_sysroot(const struct locate_options *options, const char *path)
{
	return g_build_filename(options->sysroot ? options->sysroot : "", path, NULL);
}

// Adds folder/relative for each of the user's folders, then for the system's.
static void add_in_debug_folders(GPtrArray *paths, const struct locate_options *options,
                                 const char *relative)
{
	for (char **folder = options->debug_folders; folder && *folder; folder++)
		g_ptr_array_add(paths, g_build_filename(*folder, relative, NULL));
	g_autofree char *system = under_sysroot(options, SYSTEM_DEBUG_FOLDER);
	g_ptr_array_add(paths, g_build_filename(system, relative, NULL));
}

static void add_by_build_id(GPtrArray *paths, const struct locate_options *options,
                            const char *build_id, const char *suffix)
{
	if (!build_id || strlen(build_id) <= 2)
		return;
	g_autofree char *relative =
	        g_strdup_printf(".build-id/%.2s/%s%s", build_id, build_id + 2, suffix);
	add_in_debug_folders(paths, options, relative);
}

// The client library is loaded only on request: with curl and TLS it would slow every start.
static struct elf_file *download(const struct locate_options *options, const char *finder,
                                 const char *build_id)
{
	if (!options->debuginfod || !build_id)
		return NULL;
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
	if (!library) {
		g_warning("debuginfod is not asked: %s; install libdebuginfod1", dlerror());
		return NULL;
	}
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(void *, const char *, int, char **) = dlsym(library, finder);
	void (*end)(void *) = dlsym(library, "debuginfod_end");

	g_autofree char *path = NULL;
	void *client = begin();
	int descriptor = client ? find(client, build_id, 0, &path) : -1;
	if (descriptor >= 0)
		close(descriptor);
	end(client);
	dlclose(library);
	return elf_file_open(path, build_id);
}

static struct elf_file *open_first(const GPtrArray *paths, const char *build_id)
{
	struct elf_file *file = NULL;
	for (guint i = 0; !file && i < paths->len; i++)
		file = elf_file_open(paths->pdata[i], build_id);
	return file;
}

static bool holds_code(const struct elf_file *file)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const Elf64_Shdr *header = elf64_getshdr(section);
		if (header && (header->sh_flags & SHF_EXECINSTR))
			return header->sh_type != SHT_NOBITS;
	}
	return true;
}

// Without a build id, only its age tells that a file is the one that ran. A copy is younger than
// its original, so one that the user has put elsewhere is taken at their word.
static bool is_rebuilt(const struct elf_file *file, const struct module *module,
                       uint64_t first_use_unix_ns)
{
	struct stat found;
	struct stat original;
	if (module->build_id)
		return false;
	if (file->build_id || fstat(file->descriptor, &found))
		return true;
	bool is_original = !stat(module->path, &original) && found.st_dev == original.st_dev &&
	                   found.st_ino == original.st_ino;
	// Unlike the modification time, this one also moves when an older file is put in its place.
	return is_original && found.st_ctim.tv_sec * UINT64_C(1000000000) + found.st_ctim.tv_nsec >
	                              first_use_unix_ns;
}

struct elf_file *locate_binary(const struct module *module, uint64_t first_use_unix_ns,
                               const struct locate_options *options)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(paths, under_sysroot(options, module->path));
	add_in_debug_folders(paths, options, module->name);
	add_by_build_id(paths, options, module->build_id, "");
	// What a sysroot lacks may be the very same file here.
	if (module->build_id)
		g_ptr_array_add(paths, g_strdup(module->path));
	for (guint i = 0; i < paths->len; i++) {
		struct elf_file *file = elf_file_open(paths->pdata[i], module->build_id);
		if (file && holds_code(file) && !is_rebuilt(file, module, first_use_unix_ns))
			return file;
		elf_file_close(file);
	}
	return download(options, "debuginfod_find_executable", module->build_id);
}

static bool has_checksum(const struct elf_file *file, GElf_Word checksum)
{
	size_t bytes = 0;
	const char *contents = elf_rawfile(file->elf, &bytes);
	return contents && libdeflate_crc32(0, contents, bytes) == checksum;
}

static char *real_folder(const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	return g_path_get_dirname(real ? real : path);
}

static void add_by_name(GPtrArray *paths, const struct locate_options *options,
                        const struct module *module, const char *binary_path, const char *name)
{
	g_autofree char *folder = real_folder(binary_path);
	g_autofree char *original_folder = g_path_get_dirname(module->path);
	g_autofree char *mirrored = g_build_filename(original_folder, name, NULL);
	add_in_debug_folders(paths, options, name);
	add_in_debug_folders(paths, options, mirrored);
	g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	g_ptr_array_add(paths, g_build_filename(folder, ".debug", name, NULL));
}

struct elf_file *locate_debug_file(const struct module *module, const struct elf_file *binary,
                                   const struct locate_options *options)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const char *binary_path = binary ? binary->path : module->path;
	const char *build_id = binary ? binary->build_id : module->build_id;
	GElf_Word checksum = 0;
	const char *link = binary ? dwelf_elf_gnu_debuglink(binary->elf, &checksum) : NULL;
	add_by_build_id(paths, options, build_id, ".debug");
	if (link)
		add_by_name(paths, options, module, binary_path, link);
	if (build_id) {
		g_autofree char *usual_name = g_strconcat(module->name, ".debug", NULL);
		add_by_name(paths, options, module, binary_path, usual_name);
		add_in_debug_folders(paths, options, module->name);
	}
	for (guint i = 0; i < paths->len; i++) {
		struct elf_file *file = elf_file_open(paths->pdata[i], build_id);
		if (file && (elf_file_has_dwarf(file) || !holds_code(file)) &&
		    (build_id || has_checksum(file, checksum)))
			return file;
		elf_file_close(file);
	}
	return download(options, "debuginfod_find_debuginfo", build_id);
}

struct elf_file *locate_shared_dwarf(const struct elf_file *owner, Dwarf *dwarf,
                                     const struct locate_options *options)
{
	const char *name = NULL;
	const void *id = NULL;
	ssize_t id_bytes = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);
	if (id_bytes <= 0)
		return NULL;
	g_autofree char *build_id = build_id_text(id, id_bytes);
	g_autofree char *folder = real_folder(owner->path);
	g_autofree char *base_name = g_path_get_basename(name);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(paths, g_path_is_absolute(name) ? under_sysroot(options, name)
	                                                : g_build_filename(folder, name, NULL));
	add_by_build_id(paths, options, build_id, ".debug");
	add_in_debug_folders(paths, options,
	                     g_str_has_prefix(name, SYSTEM_DEBUG_FOLDER)
	                             ? name + strlen(SYSTEM_DEBUG_FOLDER)
	                             : base_name);
	struct elf_file *file = open_first(paths, build_id);
	return file ? file : download(options, "debuginfod_find_debuginfo", build_id);
}
