#include "binary/image.h"

#include "base/order.h"

#include <dwarf.h>
#include <stdlib.h>

struct segment {
	struct extent extent; // the part that is in the file
	const uint8_t *bytes;
};

struct relocation {
	struct extent extent;
	struct pointer value;
};

struct image {
	Elf *elf;
	GArray *segments;
	GArray *data_extents;
	// Linkers begin with most of the relocations, in order and without symbols. Those are
	// searched in the file.
	const Elf64_Rela *leading;
	size_t leading_count;
	GArray *relocations; // the others; NULL until needed
	GArray *tables;      // extents of the global offset tables
	GArray *stubs;       // extents of the procedure linkage tables
	struct extent relro;
	uint64_t thread_local_bytes;
	uint64_t unwind_index; // .eh_frame_hdr
};

static void add_segment(struct image *image, const GElf_Phdr *header)
{
	size_t file_bytes = 0;
	const uint8_t *file = (const uint8_t *)elf_rawfile(image->elf, &file_bytes);
	struct extent extent = {header->p_vaddr, header->p_vaddr + header->p_filesz};
	if (header->p_type == PT_GNU_EH_FRAME)
		image->unwind_index = extent.start;
	if (header->p_type == PT_TLS && header->p_align)
		image->thread_local_bytes =
		        (header->p_memsz + header->p_align - 1) & -header->p_align;
	if (header->p_type == PT_GNU_RELRO)
		image->relro = extent;
	if (header->p_type != PT_LOAD || header->p_offset > file_bytes ||
	    header->p_filesz > file_bytes - header->p_offset)
		return;
	struct segment segment = {extent, file + header->p_offset};
	g_array_append_val(image->segments, segment);
	if (header->p_flags & PF_W)
		g_array_append_val(image->data_extents, extent);
}

static bool is_object(Elf *elf)
{
	const Elf64_Ehdr *header = elf64_getehdr(elf);
	return header && header->e_type == ET_REL;
}

// An object has no addresses yet, so the places of its sections in the file stand in for them.
static uint64_t section_address(Elf *elf, const Elf64_Shdr *header)
{
	if (!is_object(elf))
		return header->sh_addr;
	return header && header->sh_type != SHT_NOBITS ? header->sh_offset : 0;
}

static void add_object_sections(struct image *image)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		const Elf64_Shdr *header = elf64_getshdr(section);
		if (header && (header->sh_flags & SHF_ALLOC) && header->sh_type != SHT_NOBITS)
			add_segment(image,
			            &(GElf_Phdr){.p_type = PT_LOAD,
			                         .p_flags = header->sh_flags & SHF_WRITE ? PF_W : 0,
			                         .p_offset = header->sh_offset,
			                         .p_vaddr = header->sh_offset,
			                         .p_filesz = header->sh_size});
	}
	extents_sort(image->data_extents);
}

static GArray *find_sections(Elf *elf, const char *prefix)
{
	GArray *extents = g_array_new(FALSE, FALSE, sizeof(struct extent));
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!g_str_has_prefix(elf_section_name(elf, section), prefix))
			continue;
		const Elf64_Shdr *header = elf64_getshdr(section);
		uint64_t start = section_address(elf, header);
		struct extent extent = {start, start + header->sh_size};
		g_array_append_val(extents, extent);
	}
	extents_sort(extents);
	return extents;
}

struct image *image_new(const struct elf_file *file)
{
	struct image *image = g_new0(struct image, 1);
	image->segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
	image->data_extents = g_array_new(FALSE, FALSE, sizeof(struct extent));
	image->elf = file ? file->elf : NULL;
	GElf_Phdr header;
	for (int i = 0; gelf_getphdr(image->elf, i, &header); i++)
		add_segment(image, &header);
	if (is_object(image->elf))
		add_object_sections(image);
	extents_sort(image->segments);
	image->tables = find_sections(image->elf, ".got");
	image->stubs = find_sections(image->elf, ".plt");
	return image;
}

uint64_t image_thread_local_bytes(const struct image *image)
{
	return image->thread_local_bytes;
}

void image_free(struct image *image)
{
	g_array_unref(image->segments);
	g_array_unref(image->data_extents);
	g_array_unref(image->tables);
	g_array_unref(image->stubs);
	g_clear_pointer(&image->relocations, g_array_unref);
	g_free(image);
}

const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t *available)
{
	const struct segment *segment = extents_find(image->segments, address);
	*available = segment ? segment->extent.end - address : 0;
	return segment ? segment->bytes + (address - segment->extent.start) : NULL;
}

uint64_t image_integer(const struct image *image, uint64_t address, size_t bytes)
{
	size_t available = 0;
	const uint8_t *source = image_bytes(image, address, &available);
	uint64_t value = 0;
	if (source && available >= bytes)
		memcpy(&value, source, bytes);
	return value;
}

const char *image_string(const struct image *image, uint64_t address)
{
	size_t available = 0;
	const char *text = (const char *)image_bytes(image, address, &available);
	return address && text && memchr(text, 0, available) ? text : NULL;
}

bool image_is_constant(const struct image *image, uint64_t address)
{
	return extents_find(image->segments, address) &&
	       (extent_holds(image->relro, address) || extents_find(image->tables, address) ||
	        !extents_find(image->data_extents, address));
}

bool image_is_stub(const struct image *image, uint64_t address)
{
	return extents_find(image->stubs, address);
}

GArray *image_data_extents(const struct image *image)
{
	return image->data_extents;
}

static size_t take_leading(struct image *image, const Elf_Data *data)
{
	if (!data || data->d_type != ELF_T_RELA)
		return 0;
	const Elf64_Rela *all = data->d_buf;
	size_t count = 0;
	while (count < data->d_size / sizeof(*all) && !ELF64_R_SYM(all[count].r_info) &&
	       (!count || all[count - 1].r_offset < all[count].r_offset))
		count++;
	image->leading = all;
	return image->leading_count = count;
}

static int compare_with_offset(const void *address, const void *relocation)
{
	return ORDER(*(const uint64_t *)address, ((const Elf64_Rela *)relocation)->r_offset);
}

// What a symbol's value or a relocation's offset is counted from.
static uint64_t origin_in(Elf *elf, size_t section)
{
	return is_object(elf) ? section_address(elf, elf64_getshdr(elf_getscn(elf, section))) : 0;
}

static void read_relocations(struct image *image, Elf_Scn *section, const Elf64_Shdr *header)
{
	Elf_Scn *symbol_section = elf_getscn(image->elf, header->sh_link);
	const Elf64_Shdr *symbol_header = elf64_getshdr(symbol_section);
	Elf_Data *symbols = elf_getdata(symbol_section, NULL);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Rela entry;
	uint64_t origin = origin_in(image->elf, header->sh_info);
	int first = image->leading_count || origin ? 0 : (int)take_leading(image, data);
	for (int i = first; gelf_getrela(data, i, &entry); i++) {
		struct relocation relocation = {
		        {origin + entry.r_offset, origin + entry.r_offset + 1},
		        {.address = entry.r_addend}};
		GElf_Sym symbol;
		int number = (int)GELF_R_SYM(entry.r_info);
		if (number && symbol_header && gelf_getsym(symbols, number, &symbol)) {
			if (symbol.st_shndx == SHN_UNDEF)
				relocation.value.import = elf_strptr(
				        image->elf, symbol_header->sh_link, symbol.st_name);
			else
				relocation.value.address +=
				        origin_in(image->elf, symbol.st_shndx) + symbol.st_value;
		}
		g_array_append_val(image->relocations, relocation);
	}
}

struct pointer image_pointer(struct image *image, uint64_t address)
{
	if (!image->relocations) {
		image->relocations = g_array_new(FALSE, FALSE, sizeof(struct relocation));
		for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
			const Elf64_Shdr *header = elf64_getshdr(section);
			if (header && header->sh_type == SHT_RELA &&
			    ((header->sh_flags & SHF_ALLOC) || is_object(image->elf)))
				read_relocations(image, section, header);
		}
		extents_sort(image->relocations);
	}
	const Elf64_Rela *leading =
	        image->leading_count ? bsearch(&address, image->leading, image->leading_count,
	                                       sizeof(*leading), compare_with_offset)
	                             : NULL;
	if (leading)
		return (struct pointer){.address = leading->r_addend};
	const struct relocation *relocation = extents_find(image->relocations, address);
	return relocation ? relocation->value
	                  : (struct pointer){.address = image_integer(image, address, 8)};
}

uint64_t image_follow(struct image *image, uint64_t address)
{
	struct pointer pointer = image_pointer(image, address);
	return pointer.import ? 0 : pointer.address;
}

const char *image_follow_to_string(struct image *image, uint64_t address)
{
	return image_string(image, image_follow(image, address));
}

GArray *image_sections(const struct image *image, const char *prefix)
{
	GArray *extents = find_sections(image->elf, prefix);
	uint64_t taken = 0;
	for (guint i = 0; i < extents->len; i++) {
		struct extent *extent = &g_array_index(extents, struct extent, i);
		size_t available = 0;
		image_bytes(image, extent->start, &available);
		if (extent->start < taken || extent->end - extent->start > available)
			extent->end = extent->start;
		taken = MAX(taken, extent->end);
	}
	return extents;
}

static uint64_t read_relative(const struct image *image, uint64_t address, uint64_t base)
{
	return base + (int32_t)image_integer(image, address, 4);
}

// libdw gives only the range of one row of rules, so this searches the linker's table. Anything
// but the encoding that every linker uses fails the checks.
struct extent image_function_extent(const struct image *image, uint64_t address)
{
	const uint32_t usual_header = 1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 |
	                              DW_EH_PE_udata4 << 16 |
	                              (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24;
	uint64_t index = image->unwind_index;
	if (image_integer(image, index, 4) != usual_header)
		return (struct extent){0};
	uint64_t table = index + 12;
	uint64_t low = 0;
	for (uint64_t high = image_integer(image, index + 8, 4); high - low > 1;) {
		uint64_t middle = (low + high) / 2;
		if (read_relative(image, table + 8 * middle, index) <= address)
			low = middle;
		else
			high = middle;
	}
	uint64_t start = read_relative(image, table + 8 * low, index);
	uint64_t entry = read_relative(image, table + 8 * low + 4, index);
	struct extent extent = {start, start + image_integer(image, entry + 12, 4)};
	bool agrees = read_relative(image, entry + 8, entry + 8) == start;
	return agrees && extent_holds(extent, address) ? extent : (struct extent){0};
}
