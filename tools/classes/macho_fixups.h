// What the pointers in a Mach-O file would hold once it is linked and loaded.
#pragma once

#include "binary/image.h"
#include "classes/macho_file.h"

// The file must outlive them. The error does not name it.
struct macho_fixups *macho_fixups_read(const struct macho_file *file, GError **error);
void macho_fixups_free(struct macho_fixups *fixups);
typedef struct macho_fixups MachoFixups;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MachoFixups, macho_fixups_free)

// There must be a pointer at that address, or zeros: a chained one is decoded where it lies,
// without following its chain.
struct pointer macho_pointer(const struct macho_fixups *fixups, uint64_t address);
