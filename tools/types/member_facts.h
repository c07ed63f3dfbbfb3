// Describes one data member or base from its own DWARF entry.
#pragma once

#include "model/profile.h"
#include "types/source_type.h"

// The alignment that a type which is no record has by nature.
uint32_t member_facts_alignment(struct source_type *type);

// record is the layout of the field's type or elements, if they have one. Sets is_irregular in
// the owner where compilers differ on the member.
struct member member_facts(struct profile *profile, struct source_type *source, struct type *owner,
                           struct field *field, const struct type *record);
