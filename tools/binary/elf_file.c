#include "binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum {
	COMPRESSED_WITH_ZSTD = 2, // ELFCOMPRESS_ZSTD, which glibc 2.36 lacks
	SECTION_ALIGNMENT = 16,
	MAX_COMPRESSION_RATIO = 2000,
};

char *build_id_text(const void *bytes, size_t count)
{
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
	return g_string_free(text, FALSE);
}

struct elf_file *elf_file_open(const char *path, const char *build_id)
{
	// Paths come from captures, and opening a FIFO or a device could block or have effects.
	if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NULL;

	struct elf_file *file = g_new0(struct elf_file, 1);
	file->path = g_strdup(path);
	file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
	file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);

	const Elf64_Ehdr *header = elf64_getehdr(file->elf);
	bool usable = header && header->e_ident[EI_DATA] == ELFDATA2LSB;
	const void *id = NULL;
	ssize_t id_bytes = usable ? dwelf_elf_gnu_build_id(file->elf, &id) : 0;
	if (id_bytes > 0)
		file->build_id = build_id_text(id, id_bytes);
	// The agent keeps only the start of a very long id.
	if (usable && (!build_id || (file->build_id && g_str_has_prefix(file->build_id, build_id))))
		return file;
	elf_file_close(file);
	return NULL;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->expanded)
		munmap(file->expanded, file->expanded_bytes);
	if (file->descriptor >= 0)
		close(file->descriptor);
	g_free(file->build_id);
	g_free(file->path);
	g_free(file);
}

const char *elf_section_name(Elf *elf, Elf_Scn *section)
{
	size_t names = 0;
	elf_getshdrstrndx(elf, &names);
	const Elf64_Shdr *header = elf64_getshdr(section);
	const char *name = header ? elf_strptr(elf, names, header->sh_name) : NULL;
	return name ? name : "";
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (g_str_has_suffix(elf_section_name(file->elf, section), "debug_info"))
			return elf64_getshdr(section)->sh_type != SHT_NOBITS;
	return false;
}

static size_t aligned(size_t bytes)
{
	return (bytes + SECTION_ALIGNMENT - 1) & -(size_t)SECTION_ALIGNMENT;
}

// False for a section that is not compressed, or whose claims are absurd.
static bool read_compression(Elf_Scn *section, Elf64_Chdr *compression)
{
	const Elf64_Shdr *header = elf64_getshdr(section);
	return header && (header->sh_flags & SHF_COMPRESSED) &&
	       gelf_getchdr(section, compression) &&
	       compression->ch_size / MAX_COMPRESSION_RATIO <= header->sh_size;
}

static bool expand_section(Elf_Scn *section, const Elf64_Chdr *compression, char *out)
{
	const Elf_Data *data = elf_rawdata(section, NULL);
	if (!data)
		return false;
	const char *in = (const char *)data->d_buf + sizeof(*compression);
	size_t in_bytes = data->d_size - sizeof(*compression);
	if (compression->ch_type == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(out, compression->ch_size, in, in_bytes) ==
		       compression->ch_size;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool expanded = inflater && libdeflate_zlib_decompress(inflater, in, in_bytes, out,
	                                                       compression->ch_size,
	                                                       NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	return expanded;
}

// Appends the expanded sections to a private mapping of the file, and points its headers at them.
static void expand_into(Elf *elf, char *image, size_t file_bytes)
{
	size_t end = aligned(file_bytes);
	Elf64_Chdr compression;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!read_compression(section, &compression) ||
		    !expand_section(section, &compression, image + end))
			continue;
		Elf64_Shdr header = *elf64_getshdr(section);
		header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
		header.sh_offset = end;
		header.sh_size = compression.ch_size;
		memcpy(image + elf64_getehdr(elf)->e_shoff + elf_ndxscn(section) * sizeof(header),
		       &header, sizeof(header));
		end += aligned(compression.ch_size);
	}
}

void elf_file_expand(struct elf_file *file)
{
	size_t extra_bytes = 0;
	Elf64_Chdr compression;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (read_compression(section, &compression))
			extra_bytes += aligned(compression.ch_size);
	size_t file_bytes = 0;
	if (!extra_bytes || !elf_rawfile(file->elf, &file_bytes))
		return;

	size_t bytes = aligned(file_bytes) + extra_bytes;
	int access = PROT_READ | PROT_WRITE;
	char *image = mmap(NULL, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (image == MAP_FAILED)
		return;
	file->expanded = image;
	file->expanded_bytes = bytes;
	madvise(image, bytes, MADV_HUGEPAGE);
	if (mmap(image, file_bytes, access, MAP_PRIVATE | MAP_FIXED, file->descriptor, 0) != image)
		return;
	expand_into(file->elf, image, file_bytes);
	elf_end(file->elf);
	file->elf = elf_memory(image, bytes);
}
