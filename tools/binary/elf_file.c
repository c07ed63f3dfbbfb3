#include "binary/elf_file.h"

#include "base/failure.h"
#include "base/side_by_side.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <lzma.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum {
	COMPRESSED_WITH_ZSTD = 2, // ELFCOMPRESS_ZSTD, which glibc 2.36 lacks
	SECTION_ALIGNMENT = 16,
	MAX_COMPRESSION_RATIO = 2000,
	MAX_XZ_MEMORY_BYTES = 256 << 20,
	MAX_COPIED_BYTES = 256 << 20,
};

static atomic_size_t copied_bytes;

char *build_id_text(const void *bytes, size_t count)
{
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
	return g_string_free(text, FALSE);
}

// Private and writable, because expanding a section changes its header. A descriptor of -1 gives
// zeroed memory. NULL on failure.
static char *map_private(int descriptor, size_t bytes)
{
	int flags = MAP_PRIVATE | MAP_NORESERVE | (descriptor < 0 ? MAP_ANONYMOUS : 0);
	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

// Takes over the draft's contents.
static struct elf_file *parse(const char *path, const struct elf_file *draft)
{
	struct elf_file *file = g_memdup2(draft, sizeof(*draft));
	file->path = g_strdup(path);
	file->elf = elf_memory(file->contents, file->bytes);
	const Elf64_Ehdr *header = elf64_getehdr(file->elf);
	if (!header || header->e_ident[EI_DATA] != ELFDATA2LSB) {
		elf_file_close(file);
		return NULL;
	}
	const void *id = NULL;
	ssize_t id_bytes = dwelf_elf_gnu_build_id(file->elf, &id);
	if (id_bytes > 0)
		file->build_id = build_id_text(id, id_bytes);
	return file;
}

struct elf_file *elf_file_open(const char *path, GError **error)
{
	struct elf_file draft = {0};
	// Paths come from captures, and opening a FIFO or a device could block or have effects.
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NULL;
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (descriptor >= 0 && !fstat(descriptor, &draft.status)) {
		draft.bytes = draft.status.st_size;
		draft.contents = map_private(descriptor, draft.bytes);
	}
	const char *cause = draft.contents || errno == EINVAL
	                            ? "it is not a 64-bit little-endian ELF file"
	                            : g_strerror(errno);
	if (descriptor >= 0)
		close(descriptor);
	struct elf_file *file = draft.contents ? parse(path, &draft) : NULL;
	if (!file)
		fail(error, "%s cannot be read: %s", path, cause);
	return file;
}

struct elf_file *elf_file_open_embedded(const struct elf_file *outer, Elf_Scn *section)
{
	Elf_Data packed = elf_section_data(section);
	// Only the pages that are written to take memory.
	struct elf_file draft = {.bytes = packed.d_size * MAX_COMPRESSION_RATIO};
	draft.contents = map_private(-1, draft.bytes);
	if (!draft.contents)
		return NULL;
	uint64_t memory_limit = MAX_XZ_MEMORY_BYTES;
	size_t read = 0;
	size_t written = 0;
	if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.d_buf, &read, packed.d_size,
	                              (uint8_t *)draft.contents, &written,
	                              draft.bytes) != LZMA_OK ||
	    mremap(draft.contents, draft.bytes, written, 0) == MAP_FAILED) {
		munmap(draft.contents, draft.bytes);
		return NULL;
	}
	draft.bytes = written;
	return parse(outer->path, &draft);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	munmap(file->contents, file->bytes);
	if (file->is_copy)
		copied_bytes -= file->bytes;
	if (file->expanded)
		munmap(file->expanded, file->expanded_bytes);
	g_free(file->build_id);
	g_free(file->path);
	g_free(file);
}

// The copy takes the mapping's place, so pointers into the contents stay valid.
void elf_file_copy(struct elf_file *file)
{
	char *copy = copied_bytes + file->bytes <= MAX_COPIED_BYTES ? map_private(-1, file->bytes)
	                                                            : NULL;
	if (!copy)
		return;
	file->is_copy = mremap(memcpy(copy, file->contents, file->bytes), file->bytes, file->bytes,
	                       MREMAP_MAYMOVE | MREMAP_FIXED, file->contents) != MAP_FAILED;
	if (file->is_copy)
		copied_bytes += file->bytes;
	else
		munmap(copy, file->bytes);
}

bool elf_file_is_overwritten(const struct elf_file *file)
{
	struct stat now;
	return file && !file->is_copy && !stat(file->path, &now) &&
	       now.st_dev == file->status.st_dev && now.st_ino == file->status.st_ino &&
	       (now.st_size != file->status.st_size ||
	        memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim)) != 0);
}

const char *elf_section_name(Elf *elf, Elf_Scn *section)
{
	size_t names = 0;
	elf_getshdrstrndx(elf, &names);
	const Elf64_Shdr *header = elf64_getshdr(section);
	const char *name = header ? elf_strptr(elf, names, header->sh_name) : NULL;
	return name ? name : "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));)
		if (g_str_equal(elf_section_name(file->elf, section), name) &&
		    elf64_getshdr(section)->sh_type != SHT_NOBITS)
			return section;
	return NULL;
}

Elf_Data elf_section_data(Elf_Scn *section)
{
	const Elf_Data *data = elf_getdata(section, NULL);
	return data && data->d_buf ? *data : (Elf_Data){0};
}

// Older versions of libdw read a section's converted data, and newer ones its raw data.
void elf_section_replace(Elf_Scn *section, void *bytes, size_t count)
{
	Elf_Data *forms[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
	for (size_t i = 0; i < G_N_ELEMENTS(forms) && forms[i]; i++) {
		forms[i]->d_buf = bytes;
		forms[i]->d_size = count;
		forms[i]->d_type = ELF_T_BYTE;
	}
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
	return header && header->sh_type == SHT_PROGBITS && (header->sh_flags & SHF_COMPRESSED) &&
	       gelf_getchdr(section, compression) &&
	       compression->ch_size / MAX_COMPRESSION_RATIO <= header->sh_size;
}

struct packed_section {
	Elf_Scn *section;
	Elf64_Chdr compression;
	const Elf_Data *data;
	char *out;
	bool is_expanded;
};

static bool expand_section(const struct packed_section *packed)
{
	const Elf64_Chdr *compression = &packed->compression;
	if (!packed->data)
		return false;
	const char *in = (const char *)packed->data->d_buf + sizeof(*compression);
	size_t in_bytes = packed->data->d_size - sizeof(*compression);
	if (compression->ch_type == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(packed->out, compression->ch_size, in, in_bytes) ==
		       compression->ch_size;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool expanded = inflater && libdeflate_zlib_decompress(inflater, in, in_bytes, packed->out,
	                                                       compression->ch_size,
	                                                       NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	return expanded;
}

// The sections, which two threads take in turn.
struct expansion {
	GArray *sections; // struct packed_section
	atomic_uint next;
};

static void *expand_sections(void *data)
{
	struct expansion *expansion = data;
	for (guint i; (i = expansion->next++) < expansion->sections->len;) {
		struct packed_section *packed =
		        &g_array_index(expansion->sections, struct packed_section, i);
		packed->is_expanded = expand_section(packed);
	}
	return NULL;
}

// Gives back the pages that lie wholly within the compressed bytes.
static void release_pages(const Elf_Data *data)
{
	size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)data->d_buf % page;
	if (data->d_size > skipped)
		madvise((char *)data->d_buf + skipped, (data->d_size - skipped) / page * page,
		        MADV_DONTNEED);
}

bool elf_file_expand(struct elf_file *file)
{
	g_autoptr(GArray) sections = g_array_new(FALSE, FALSE, sizeof(struct packed_section));
	for (struct packed_section packed = {0};
	     (packed.section = elf_nextscn(file->elf, packed.section));) {
		if (!read_compression(packed.section, &packed.compression))
			continue;
		packed.data = elf_rawdata(packed.section, NULL);
		g_array_append_val(sections, packed);
		file->expanded_bytes += aligned(packed.compression.ch_size);
	}
	char *next = file->expanded = map_private(-1, file->expanded_bytes);
	if (!next)
		return !file->expanded_bytes;
	madvise(next, file->expanded_bytes, MADV_HUGEPAGE);
	struct packed_section *all = (void *)sections->data;
	for (guint i = 0; i < sections->len; next += aligned(all[i++].compression.ch_size))
		all[i].out = next;
	struct expansion expansion = {sections, 0};
	side_by_side(expand_sections, &expansion, &expansion);
	for (guint i = 0; i < sections->len; i++) {
		if (!all[i].is_expanded)
			return false;
		release_pages(all[i].data);
		elf_section_replace(all[i].section, all[i].out, all[i].compression.ch_size);
		elf64_getshdr(all[i].section)->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	}
	return true;
}
