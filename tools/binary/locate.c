#include "binary/locate.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define OTHER_BUILD "is of another build"

// Why the file is not the one that is wanted, as the end of a sentence. NULL if it is; empty if
// that is not worth saying.
typedef const char *file_objection(struct search *search, struct elf_file *file, const void *data);

void search_warn(struct search *search, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	if (!search->warning)
		search->warning = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

static char *under_sysroot(const struct search *search, const char *path)
{
	return g_build_filename(search->options->sysroot ?: "", path, NULL);
}

// Adds folder/relative for each of the user's folders, then for the system's.
static void add_in_debug_folders(GPtrArray *paths, const struct search *search,
                                 const char *relative)
{
	for (char **folder = search->options->debug_folders; folder && *folder; folder++) {
		g_ptr_array_add(paths, g_build_filename(*folder, relative, NULL));
		// As in a package that was unpacked there.
		g_ptr_array_add(paths,
		                g_build_filename(*folder, SYSTEM_DEBUG_FOLDER, relative, NULL));
	}
	g_autofree char *system = under_sysroot(search, SYSTEM_DEBUG_FOLDER);
	g_ptr_array_add(paths, g_build_filename(system, relative, NULL));
}

static void add_by_build_id(GPtrArray *paths, const struct search *search, const char *build_id,
                            const char *suffix)
{
	if (!build_id || strlen(build_id) <= 2)
		return;
	g_autofree char *relative =
	        g_strdup_printf(".build-id/%.2s/%s%s", build_id, build_id + 2, suffix);
	add_in_debug_folders(paths, search, relative);
}

static char *real_folder(const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	return g_path_get_dirname(real ? real : path);
}

static void add_by_name(GPtrArray *paths, const struct search *search, const char *name)
{
	g_autofree char *folder = real_folder(search->binary_path);
	g_autofree char *original_folder = g_path_get_dirname(search->path);
	g_autofree char *mirrored = g_build_filename(original_folder, name, NULL);
	add_in_debug_folders(paths, search, name);
	add_in_debug_folders(paths, search, mirrored);
	g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	g_ptr_array_add(paths, g_build_filename(folder, ".debug", name, NULL));
}

// A library is recorded by the name that it was loaded by, and its files may be named after either
// that link or its target.
static void add_by_suffix(GPtrArray *paths, const struct search *search, const char *suffix)
{
	g_autofree char *real = realpath(search->binary_path, NULL);
	g_autofree char *target = g_path_get_basename(real ?: search->name);
	g_autofree char *by_link = g_strconcat(search->name, suffix, NULL);
	g_autofree char *by_target = g_strconcat(target, suffix, NULL);
	add_by_name(paths, search, by_link);
	if (!g_str_equal(by_link, by_target))
		add_by_name(paths, search, by_target);
}

// The packages of the system are replaced, never written over.
static bool is_packaged(const char *path)
{
	return g_str_has_prefix(path, "/lib") || g_str_has_prefix(path, "/usr/lib") ||
	       g_str_has_prefix(path, "/usr/bin/");
}

static struct elf_file *open_first(struct search *search, const GPtrArray *paths,
                                   file_objection *object, const void *data)
{
	g_clear_pointer(&search->refusal, g_free);
	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];
		g_autoptr(GError) error = NULL;
		struct elf_file *file = elf_file_open(path, &error);
		if (file && search->options->copy_files && !is_packaged(path))
			elf_file_copy(file);
		const char *objection = file ? object(search, file, data) : "";
		if (!objection) {
			g_ptr_array_add(search->used_paths, g_strdup(path));
			return file;
		}
		elf_file_close(file);
		if (!search->refusal && (error || *objection))
			search->refusal = error ? g_strdup(error->message)
			                        : g_strconcat(path, " ", objection, NULL);
	}
	return NULL;
}

// The agent keeps only the start of a very long id.
static bool has_build_id(const struct elf_file *file, const char *build_id)
{
	return file->build_id && g_str_has_prefix(file->build_id, build_id);
}

// The client library is loaded only on request: with curl and TLS it would slow every start.
static struct elf_file *download(struct search *search, const char *finder, const char *build_id)
{
	if (!search->options->debuginfod || !build_id)
		return NULL;
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
	if (!library) {
		search_warn(search, "debuginfod was not asked: %s. Install libdebuginfod1",
		            dlerror());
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
	struct elf_file *file = path ? elf_file_open(path, NULL) : NULL;
	if (file && has_build_id(file, build_id))
		return file;
	elf_file_close(file);
	return NULL;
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
static bool is_newer_than_run(const struct search *search, const struct elf_file *file)
{
	const struct stat *found = &file->status;
	struct stat original;
	bool is_original = !stat(search->path, &original) && found->st_dev == original.st_dev &&
	                   found->st_ino == original.st_ino;
	// Unlike the modification time, this one also moves when an older file is put in its place.
	return is_original &&
	       found->st_ctim.tv_sec * UINT64_C(1000000000) + found->st_ctim.tv_nsec >
	               search->first_use_unix_ns;
}

static const char *object_to_binary(struct search *search, struct elf_file *file, const void *data)
{
	(void)data;
	if (search->build_id ? !has_build_id(file, search->build_id) : file->build_id != NULL)
		return OTHER_BUILD;
	if (!search->build_id && is_newer_than_run(search, file))
		return "has no build id, and has changed since the process started";
	return holds_code(file) ? NULL : "";
}

struct elf_file *locate_binary(struct search *search)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(paths, under_sysroot(search, search->path));
	add_in_debug_folders(paths, search, search->name);
	add_in_debug_folders(paths, search, search->path);
	add_by_build_id(paths, search, search->build_id, "");
	// What a sysroot lacks may be the very same file here.
	if (search->build_id)
		g_ptr_array_add(paths, g_strdup(search->path));
	if (search->build_id && search->options->program && !strstr(search->name, ".so"))
		g_ptr_array_add(paths, g_strdup(search->options->program));
	struct elf_file *file =
	        open_first(search, paths, object_to_binary, NULL)
	                ?: download(search, "debuginfod_find_executable", search->build_id);
	search->binary_path = file ? file->path : search->path;
	return file;
}

struct debug_wish {
	GElf_Word checksum;
	bool has_symbols; // the binary has, so a copy without debug info adds nothing
};

static const char *object_to_debug_file(struct search *search, struct elf_file *file,
                                        const void *data)
{
	const struct debug_wish *wish = data;
	if (search->build_id ? !has_build_id(file, search->build_id)
	                     : libdeflate_crc32(0, file->contents, file->bytes) != wish->checksum)
		return OTHER_BUILD;
	return elf_file_has_dwarf(file) || !holds_code(file) ||
	                       (elf_file_section(file, ".symtab") && !wish->has_symbols)
	               ? NULL
	               : "";
}

struct elf_file *locate_debug_file(struct search *search, const struct elf_file *binary)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	struct debug_wish wish = {.has_symbols = elf_file_section(binary, ".symtab")};
	const char *link = binary ? dwelf_elf_gnu_debuglink(binary->elf, &wish.checksum) : NULL;
	add_by_build_id(paths, search, search->build_id, ".debug");
	if (link)
		add_by_name(paths, search, link);
	if (search->build_id) {
		add_by_suffix(paths, search, ".debug");
		add_in_debug_folders(paths, search, search->name);
		add_in_debug_folders(paths, search, search->path);
	}
	return open_first(search, paths, object_to_debug_file, &wish)
	               ?: download(search, "debuginfod_find_debuginfo", search->build_id);
}

static const char *object_to_shared_file(struct search *search, struct elf_file *file,
                                         const void *build_id)
{
	(void)search;
	return has_build_id(file, build_id) ? NULL : OTHER_BUILD;
}

struct elf_file *locate_shared_dwarf(struct search *search, const struct elf_file *owner,
                                     const char *name, const char *build_id)
{
	g_autofree char *folder = real_folder(owner->path);
	g_autofree char *base_name = g_path_get_basename(name);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(paths, g_path_is_absolute(name) ? under_sysroot(search, name)
	                                                : g_build_filename(folder, name, NULL));
	add_by_build_id(paths, search, build_id, ".debug");
	if (g_str_has_prefix(name, SYSTEM_DEBUG_FOLDER))
		add_in_debug_folders(paths, search, name + strlen(SYSTEM_DEBUG_FOLDER));
	add_in_debug_folders(paths, search, base_name);
	return open_first(search, paths, object_to_shared_file, build_id)
	               ?: download(search, "debuginfod_find_debuginfo", build_id);
}

struct split_wish {
	split_file_check *check;
	void *data;
};

static const char *object_to_split_file(struct search *search, struct elf_file *file,
                                        const void *data)
{
	const struct split_wish *wish = data;
	(void)search;
	return elf_file_expand(file) && wish->check(file, wish->data) ? NULL
	                                                              : OTHER_BUILD
	               ", or was written by a tool that cannot handle this DWARF";
}

struct elf_file *locate_dwp(struct search *search, split_file_check *check, void *data)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	add_by_suffix(paths, search, ".dwp");
	add_by_suffix(paths, search, ".debug.dwp");
	add_by_build_id(paths, search, search->build_id, ".dwp");
	return open_first(search, paths, object_to_split_file, &(struct split_wish){check, data});
}

struct elf_file *locate_dwo(struct search *search, const char *folder, const char *name,
                            split_file_check *check, void *data)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *base_name = g_path_get_basename(name);
	g_autofree char *recorded =
	        g_build_filename(folder && !g_path_is_absolute(name) ? folder : "", name, NULL);
	if (g_path_is_absolute(recorded)) {
		g_ptr_array_add(paths, under_sysroot(search, recorded));
		g_ptr_array_add(paths, g_strdup(recorded));
	} else {
		add_by_name(paths, search, recorded);
	}
	add_by_name(paths, search, name);
	add_by_name(paths, search, base_name);
	return open_first(search, paths, object_to_split_file, &(struct split_wish){check, data});
}
