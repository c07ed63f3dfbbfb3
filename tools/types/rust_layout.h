// What is particular to Rust in a layout: its spelling, its enums, and who orders the fields.
#pragma once

#include "types/source_type.h"

// "[u64; 4]", "&str", "app::Item". The caller frees it.
char *rust_type_name(struct source_type *type);
// type has one member for each of the source's fields, by offset.
void rust_layout_finish(struct profile *profile, struct source_type *source, struct type *type);
