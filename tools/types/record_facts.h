// What a struct, class or union says of itself in DWARF, besides its members.
#pragma once

#include "model/profile.h"
#include "types/source_type.h"

// Its language, where it is declared, and what it is called there.
void record_facts_origin(struct profile *profile, struct source_type *source, struct type *type);

// Sets lends_tail and has_destructor, once the type has its members.
void record_facts_class(struct source_type *source, struct type *type);
