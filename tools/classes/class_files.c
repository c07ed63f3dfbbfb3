#include "classes/class_files.h"

#include "base/failure.h"
#include "classes/elf_classes.h"
#include "classes/macho_classes.h"
#include "classes/macho_file.h"

#include <ar.h>
#include <elf.h>
#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

// Of Apple's <mach-o/fat.h>, whose numbers are big-endian.
#define FAT_MAGIC 0xcafebabeU
#define FAT_MAGIC_WIDE 0xcafebabfU
// Java's class files have the same magic, and then a version of 45 or more.
#define MAX_FAT_PARTS 44
#define MACHO_MAGIC_32 0xfeedfaceU
#define CPU_SUBTYPE_MASK 0xffffffU
#define CPU_SUBTYPE_ARM64E 2
// BSD's ar puts a name of that many bytes before the member.
#define LONG_NAME "#1/"
#define BUNDLE_NAME "\\.(app|appex|bundle|(xc)?framework|plugin|xctest|xpc)/*$"

const char *const architecture_names[] = {"arm64", "arm64e", "x86_64", NULL};

static uint64_t big_endian(struct byte_range range, uint64_t offset, size_t bytes)
{
	return GUINT64_SWAP_LE_BE(range_integer(range, offset, bytes)) >> (64 - 8 * bytes);
}

static bool begins_with(struct byte_range bytes, const char *text)
{
	return bytes.size >= strlen(text) && memcmp(bytes.data, text, strlen(text)) == 0;
}

static bool is_thin(struct byte_range bytes)
{
	return (range_integer(bytes, 0, 4) | 1) == MACHO_MAGIC ||
	       (big_endian(bytes, 0, 4) | 1) == MACHO_MAGIC;
}

static bool is_fat(struct byte_range bytes)
{
	return (big_endian(bytes, 0, 4) | 1) == FAT_MAGIC_WIDE &&
	       big_endian(bytes, 4, 4) <= MAX_FAT_PARTS;
}

// Its place in architecture_names; that of the NULL for any other.
static size_t architecture_of(uint64_t cpu, uint64_t subtype)
{
	if (cpu == MACHO_CPU_ARM64)
		return (subtype & CPU_SUBTYPE_MASK) == CPU_SUBTYPE_ARM64E;
	return cpu == MACHO_CPU_X86_64 ? 2 : 3;
}

// Where the best part is described in a fat file's header; 0 if it has none that is wanted.
static uint64_t find_fat_entry(struct byte_range bytes, const char *wanted)
{
	uint64_t entry_bytes = big_endian(bytes, 0, 4) == FAT_MAGIC ? 20 : 32;
	uint64_t found = 0;
	size_t best = G_N_ELEMENTS(architecture_names) - 1;
	for (uint64_t i = 0, entry = 8; i < big_endian(bytes, 4, 4); i++, entry += entry_bytes) {
		size_t rank = architecture_of(big_endian(bytes, entry, 4),
		                              big_endian(bytes, entry + 4, 4));
		if (rank < best && (!wanted || g_str_equal(wanted, architecture_names[rank]))) {
			best = rank;
			found = entry;
		}
	}
	return found;
}

static bool take_fat_part(struct byte_range *bytes, const char *wanted, GError **error)
{
	uint64_t entry = find_fat_entry(*bytes, wanted);
	if (!entry)
		return fail(error, "it has no code for %s; give a build that has",
		            wanted ?: "arm64, arm64e or x86_64");
	size_t width = big_endian(*bytes, 0, 4) == FAT_MAGIC ? 4 : 8;
	*bytes = range_part(*bytes, big_endian(*bytes, entry + 8, width),
	                    big_endian(*bytes, entry + 8 + width, width));
	return bytes->data || fail_damaged_binary(error, "it is shorter than its header says");
}

static bool fail_unread(struct byte_range bytes, GError **error)
{
	if (begins_with(bytes, "PK\3\4"))
		return fail(error,
		            "it is a zip archive; unzip it, and give the .app folder inside");
	if (begins_with(bytes, "BC\xc0\xde") || begins_with(bytes, "\xde\xc0\x17\x0b"))
		return fail(error, "it is LLVM bitcode, which has no layouts yet; link it first");
	if (begins_with(bytes, ELFMAG))
		return fail(error, "it holds ELF objects; link them first");
	return fail(error, "it is %s; give a program, a library, or a folder such as Shop.app",
	            bytes.size ? "neither a Mach-O nor an ELF file" : "empty");
}

static uint64_t decimal_field(const char *field, size_t width)
{
	g_autofree char *text = g_strndup(field, width);
	return g_ascii_strtoull(text, NULL, 10);
}

static bool read_archive(struct class_list *list, struct byte_range bytes, GError **error)
{
	for (uint64_t at = SARMAG; at < bytes.size;) {
		const struct ar_hdr *header =
		        (const void *)range_part(bytes, at, sizeof *header).data;
		uint64_t size = header ? decimal_field(header->ar_size, sizeof header->ar_size) : 0;
		struct byte_range member = range_part(bytes, at + sizeof *header, size);
		if (!header || !member.data || memcmp(header->ar_fmag, ARFMAG, strlen(ARFMAG)) != 0)
			return fail_damaged_binary(error, "a member of the archive is cut short");
		if (memcmp(header->ar_name, LONG_NAME, strlen(LONG_NAME)) == 0)
			member = range_from(
			        member, decimal_field(header->ar_name + strlen(LONG_NAME),
			                              sizeof header->ar_name - strlen(LONG_NAME)));
		if (begins_with(member, ELFMAG))
			return fail_unread(member, error);
		// The others are tables of symbols and of names.
		if (is_thin(member) && !macho_classes_read(list, member, error))
			return false;
		at += sizeof *header + size + size % 2;
	}
	return true;
}

static bool read_binary(struct class_list *list, const char *path, struct byte_range bytes,
                        const char *architecture, GError **error)
{
	class_list_begin_binary(list, path, bytes.size);
	if (begins_with(bytes, ELFMAG))
		return elf_classes_read(list, path, error);
	if (is_fat(bytes) && !take_fat_part(&bytes, architecture, error))
		return false;
	if (begins_with(bytes, ARMAG))
		return read_archive(list, bytes, error);
	return is_thin(bytes) ? macho_classes_read(list, bytes, error) : fail_unread(bytes, error);
}

// Opening a FIFO or a device could block, or have effects.
static GMappedFile *map_file(const char *path, struct byte_range *bytes, GError **error)
{
	struct stat status;
	const char *cause = stat(path, &status) == 0 ? "it is not a regular file" : NULL;
	GMappedFile *file = NULL;
	if (cause && S_ISREG(status.st_mode)) {
		file = g_mapped_file_new(path, FALSE, NULL);
		cause = "it cannot be opened; check its permissions";
	}
	if (file)
		*bytes = (struct byte_range){(const uint8_t *)g_mapped_file_get_contents(file),
		                             g_mapped_file_get_length(file)};
	else
		fail(error, "%s", cause ?: g_strerror(errno));
	return file;
}

enum binary_format class_files_format(const char *path)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return g_regex_match_simple(BUNDLE_NAME, path, G_REGEX_RAW, 0) ? BINARY_MACHO
		                                                               : BINARY_NONE;
	struct byte_range bytes = {0};
	g_autoptr(GMappedFile) file = map_file(path, &bytes, NULL);
	if (begins_with(bytes, ELFMAG))
		return BINARY_ELF;
	return is_thin(bytes) || is_fat(bytes) || begins_with(bytes, ARMAG) ? BINARY_MACHO
	                                                                    : BINARY_NONE;
}

// An app may carry a 32-bit watch app, and any resource.
static bool read_in_folder(struct class_list *list, const char *path, struct byte_range bytes,
                           const char *architecture, GPtrArray *skipped, GError **error)
{
	if (!is_thin(bytes) && !is_fat(bytes) && !begins_with(bytes, ELFMAG) &&
	    !(begins_with(bytes, ARMAG) && !memmem(bytes.data, bytes.size, ELFMAG, SELFMAG)))
		return true;
	if (is_fat(bytes) ? find_fat_entry(bytes, architecture) != 0
	                  : range_integer(bytes, 0, 4) != MACHO_MAGIC_32)
		return read_binary(list, path, bytes, architecture, error);
	g_ptr_array_add(skipped, g_path_get_basename(path));
	return true;
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
	return strcmp((*left)->fts_name, (*right)->fts_name);
}

// Links are not followed: a framework has several to its one binary.
static bool read_folder(struct class_list *list, const char *path, const char *architecture,
                        GPtrArray *skipped, GError **error)
{
	FTS *walk = fts_open((char *[]){(char *)path, NULL},
	                     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
	if (!walk)
		return fail(error, "%s: %s", path, g_strerror(errno));
	bool read = true;
	for (FTSENT *entry; read && (entry = fts_read(walk));) {
		struct byte_range bytes = {0};
		g_autoptr(GMappedFile) file = NULL;
		if (entry->fts_info == FTS_D && entry->fts_level &&
		    g_str_has_suffix(entry->fts_name, ".dSYM"))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS)
			read = fail(error, "%s", g_strerror(entry->fts_errno));
		else if (entry->fts_info == FTS_F)
			read = (file = map_file(entry->fts_path, &bytes, error)) &&
			       read_in_folder(list, entry->fts_path, bytes, architecture, skipped,
			                      error);
		if (!read)
			g_prefix_error(error, "%s: ", entry->fts_path);
	}
	fts_close(walk);
	return read;
}

bool class_files_read(struct class_list *list, const char *path, const char *architecture,
                      GPtrArray *skipped, GError **error)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return read_folder(list, path, architecture, skipped, error);
	struct byte_range bytes = {0};
	g_autoptr(GMappedFile) file = map_file(path, &bytes, error);
	if (file && read_binary(list, path, bytes, architecture, error))
		return true;
	g_prefix_error(error, "%s: ", path);
	return false;
}
