// An ELF file that is put together in memory, to hand libdw sections that no file has in that form.
#pragma once

#include "binary/elf_file.h"

struct elf_draft {
	Elf *elf;
	int descriptor; // of the file that elf_draft_write() fills; -1 once it is closed
	GHashTable *sections;
	GString *names;
	GPtrArray *memory;
};

// NULL, with errno set, if there is no descriptor for it.
struct elf_draft *elf_draft_new(void);
void elf_draft_free(struct elf_draft *draft);
typedef struct elf_draft ElfDraft;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfDraft, elf_draft_free)

// Appends to the section of that name. The name and bytes are not copied.
void elf_draft_add(struct elf_draft *draft, const char *name, const void *bytes, size_t count);
// Frees the memory with the draft, and returns it.
void *elf_draft_keep(struct elf_draft *draft, void *memory);

// Each ends the draft. This one gives a path that names the file while the draft lives, or NULL.
char *elf_draft_write(struct elf_draft *draft);
// This one copies no section, and leaves draft->elf to be read. Each section must be in one piece.
void elf_draft_close(struct elf_draft *draft);
