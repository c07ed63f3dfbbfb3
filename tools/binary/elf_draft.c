#include "binary/elf_draft.h"

#include <sys/mman.h>
#include <unistd.h>

#define NAMES_SECTION ".shstrtab"

struct elf_draft *elf_draft_new(void)
{
	int descriptor = memfd_create("debug info", MFD_CLOEXEC);
	if (descriptor < 0)
		return NULL;
	struct elf_draft *draft = g_new(struct elf_draft, 1);
	*draft =
	        (struct elf_draft){elf_begin(descriptor, ELF_C_WRITE, NULL), descriptor,
	                           g_hash_table_new(g_str_hash, g_str_equal),
	                           g_string_new_len("", 1), g_ptr_array_new_with_free_func(g_free)};
	Elf64_Ehdr *header = elf64_newehdr(draft->elf);
	header->e_ident[EI_DATA] = ELFDATA2LSB;
	header->e_type = ET_REL;
	header->e_version = EV_CURRENT;
	return draft;
}

void elf_draft_free(struct elf_draft *draft)
{
	elf_end(draft->elf);
	if (draft->descriptor >= 0)
		close(draft->descriptor);
	g_hash_table_unref(draft->sections);
	g_string_free(draft->names, TRUE);
	g_ptr_array_unref(draft->memory);
	g_free(draft);
}

static Elf_Scn *section_named(struct elf_draft *draft, const char *name)
{
	Elf_Scn *section = g_hash_table_lookup(draft->sections, name);
	if (section)
		return section;
	section = elf_newscn(draft->elf);
	*elf64_getshdr(section) =
	        (Elf64_Shdr){.sh_name = draft->names->len, .sh_type = SHT_PROGBITS};
	g_string_append_c(g_string_append(draft->names, name), 0);
	g_hash_table_insert(draft->sections, (char *)name, section);
	return section;
}

void elf_draft_add(struct elf_draft *draft, const char *name, const void *bytes, size_t count)
{
	Elf_Scn *section = section_named(draft, name);
	*elf_newdata(section) = (Elf_Data){
	        .d_buf = (void *)bytes, .d_size = count, .d_align = 1, .d_version = EV_CURRENT};
	elf64_getshdr(section)->sh_size += count;
}

void *elf_draft_keep(struct elf_draft *draft, void *memory)
{
	g_ptr_array_add(draft->memory, memory);
	return memory;
}

static void add_names(struct elf_draft *draft)
{
	Elf_Scn *section = section_named(draft, NAMES_SECTION);
	elf64_getshdr(section)->sh_type = SHT_STRTAB;
	elf64_getehdr(draft->elf)->e_shstrndx = elf_ndxscn(section);
	elf_draft_add(draft, NAMES_SECTION, draft->names->str, draft->names->len);
}

char *elf_draft_write(struct elf_draft *draft)
{
	add_names(draft);
	return elf_update(draft->elf, ELF_C_WRITE) < 0
	               ? NULL
	               : g_strdup_printf("/proc/self/fd/%d", draft->descriptor);
}

// libelf has raw data, which libdw wants, only for a file that it has read. So a file is written
// with one byte of each section, and read back; the whole sections then take the places of those
// bytes.
void elf_draft_close(struct elf_draft *draft)
{
	g_autoptr(GArray) contents = g_array_new(FALSE, FALSE, sizeof(Elf_Data));
	for (Elf_Scn *section = NULL; (section = elf_nextscn(draft->elf, section));) {
		Elf_Data *data = elf_getdata(section, NULL);
		g_array_append_vals(contents, data, 1);
		data->d_size = MIN(data->d_size, 1);
	}
	add_names(draft);
	elf_update(draft->elf, ELF_C_WRITE);
	elf_end(draft->elf);
	draft->elf = elf_begin(draft->descriptor, ELF_C_READ, NULL);
	elf_cntl(draft->elf, ELF_C_FDREAD);
	close(draft->descriptor);
	draft->descriptor = -1;
	for (guint i = 0; i < contents->len; i++) {
		const Elf_Data *data = &g_array_index(contents, Elf_Data, i);
		elf_section_replace(elf_getscn(draft->elf, i + 1), data->d_buf, data->d_size);
	}
}
