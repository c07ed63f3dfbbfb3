// A DWARF package: the .dwo files of a binary in one, with each type unit and string kept once.
#pragma once

#include "binary/elf_draft.h"

struct dwp;

// Empty if the file has no index that can be read. The file must outlive the result.
struct dwp *dwp_new(const struct elf_file *file);
void dwp_free(struct dwp *dwp);

bool dwp_has_unit(const struct dwp *dwp, uint64_t unit_id);
// The id of the compile unit that brought the type unit with that signature; 0 if none did.
uint64_t dwp_unit_with_type(const struct dwp *dwp, uint64_t signature);
// Adds the sections of the .dwo file that the unit came from. False if they are damaged.
bool dwp_unpack(const struct dwp *dwp, uint64_t unit_id, struct elf_draft *draft);
